"""A cheap look at plain code, so that most functions are never analysed."""

import ast
from collections.abc import Set
from itertools import takewhile
from opcode import opmap
from types import CodeType

from cellopt import limits
from cellopt.analysis import library
from cellopt.analysis.generators import may_give_generator
from cellopt.analysis.instructions import (
    BACKWARD_JUMPS,
    CACHE,
    CO_ASYNC_GENERATOR,
    CO_COROUTINE,
    CO_GENERATOR,
    CO_VARARGS,
    CO_VARKEYWORDS,
    LOAD_GLOBAL,
    Instructions,
)
from cellopt.analysis.module import Definition, Module
from cellopt.analysis.scopes import has_docstring
from cellopt.limits import Declined

NOT_PLAIN = CO_VARARGS | CO_VARKEYWORDS | CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
DICT_MERGE = opmap["DICT_MERGE"]
# An entry has one of these instructions, or else calls `len`, `list`, `pop` or `get`.
ENTRY_OPERATIONS = {
    code
    for name, code in opmap.items()
    if name.startswith(("UNPACK_", "BINARY_S", "POP_JUMP_", "JUMP_IF_")) or name == "BINARY_OP"
}
ENTRY_NAMES = frozenset("len list pop get".split())


def unpacks_arguments(function: Definition) -> bool:
    """Its first statements take something out of `*args` or `**kwargs`, or test them."""
    code = function.code
    if not code.co_flags & (CO_VARARGS | CO_VARKEYWORDS) or code.co_name == "<lambda>":
        return False
    if ENTRY_NAMES.isdisjoint(code.co_names) and ENTRY_OPERATIONS.isdisjoint(code.co_code[::2]):
        return False
    try:
        with function.parsed_briefly():
            node = function.node
    except Declined:
        return False
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    packs = {pack.arg for pack in (node.args.vararg, node.args.kwarg) if pack}
    first = node.body[has_docstring(node) :][: limits.ENTRY_STATEMENTS]
    entry = takewhile(lambda each: isinstance(each, ast.Assign | ast.AnnAssign | ast.If | ast.Assert | ast.Pass), first)
    return any(_examined(part) in packs for statement in entry for part in ast.walk(statement))


def _examined(node: ast.AST) -> str:
    """The variable that `node` indexes, measures, unpacks or tests; empty if there is none."""
    match node:
        case (
            ast.Subscript(ast.Name(name))
            | ast.Attribute(ast.Name(name), "pop" | "get")
            | ast.Call(ast.Name("len" | "list"), [ast.Name(name)])
            | ast.Assign(_, ast.Name(name))
            | ast.If(ast.Name(name))
            | ast.IfExp(ast.Name(name))
            | ast.Assert(ast.Name(name))
            | ast.BoolOp(_, [ast.Name(name), *_])
            | ast.UnaryOp(ast.Not(), ast.Name(name))
            | ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name(name)])
        ):
            return name
    return ""


def _forwards_keywords(code: CodeType) -> bool:
    """It takes `**kwargs`, makes a call with `**`, and is short enough for one dict less to show."""
    if not code.co_flags & CO_VARKEYWORDS:
        return False
    operations = code.co_code[::2]
    return len(operations) - operations.count(CACHE) <= min(operations.count(DICT_MERGE), 2) * limits.STEPS_FOR_A_DICT


def has_closures(function: Definition) -> bool:
    return CodeType in map(type, function.code.co_consts)


def is_small(function: Definition) -> bool:
    """A plain function, in whose time the call itself is a large share."""
    code = function.code
    if code.co_flags & NOT_PLAIN or has_closures(function):
        return False
    operations = code.co_code[::2]
    return len(operations) - operations.count(CACHE) <= limits.SMALL_FUNCTION_STEPS and not _loops(Instructions(code))


def _loops(body: Instructions) -> list[range]:
    """The indexes that each backward jump goes back over, give or take its caches."""
    jumps = (index for operation in BACKWARD_JUMPS for index in body.find(operation))
    return [range(index - body.argument(index), index) for index in jumps]


def _may_be_seen(module: Module, body: Instructions, part: range) -> bool:
    """False if the instructions in `part` plainly make an unseen call, of a method or of something imported."""
    for index in body.find(LOAD_GLOBAL):
        origin = module.imports.get(body.name(index)) if index in part and body.argument(index) & 1 else None
        if origin and origin.partition(".")[0] not in library.PACKAGES:
            return False
    methods = {body.name(index) for index in body.method_loads() if index in part} - module.generator_methods
    return all(name in library.METHODS or name in library.FUNCTION_NAMES for name in methods)


def _calls_in_seen_loop(module: Module, code: CodeType, names: Set[str]) -> bool:
    if names.isdisjoint(code.co_names) or not (loops := _loops(body := Instructions(code))):
        return False
    loads = [index for index in body.find(LOAD_GLOBAL) if body.argument(index) & 1 and body.name(index) in names]
    return any(any(index in loop for index in loads) and _may_be_seen(module, body, loop) for loop in loops)


def candidates(module: Module) -> tuple[list[Definition], dict[str, Definition]]:
    """The functions that may have something to rewrite, and the global ones that may be worth a guard at a call."""
    functions = module.functions
    unpacking = {function for function in functions if unpacks_arguments(function)}
    globals_ = {name: function for name, function in module.globals.items() if not function.is_class}
    inlinable = {name: each for name, each in globals_.items() if each in unpacking or may_give_generator(each.code)}
    small = {
        name: function
        for name, function in globals_.items()
        if is_small(function) and _may_be_seen(module, Instructions(function.code), range(len(function.code.co_code)))
    }
    names = inlinable.keys() | module.generator_methods
    found = [
        function
        for function in functions
        if has_closures(function)
        or function in unpacking
        or _forwards_keywords(function.code)
        or not names.isdisjoint(function.code.co_names)
        or _calls_in_seen_loop(module, function.code, small.keys())
    ]
    return found, inlinable | small
