"""A cheap look at plain code, so that most functions are never analysed."""

import ast
from itertools import takewhile
from opcode import opmap
from types import CodeType

from cellopt import limits
from cellopt.analysis.instructions import CACHE, CO_VARARGS, CO_VARKEYWORDS
from cellopt.analysis.module import Definition, Module
from cellopt.analysis.scopes import has_docstring
from cellopt.limits import Declined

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


def candidates(module: Module) -> tuple[list[Definition], dict[str, Definition]]:
    """The functions that may have something to rewrite, and the global ones whose entry a caller may fold away."""
    functions = module.functions
    unpacking = {function for function in functions if unpacks_arguments(function)}
    inlinable = (
        {name: function for name, function in module.globals.items() if function in unpacking} if unpacking else {}
    )
    found = [
        function
        for function in functions
        if has_closures(function)
        or function in unpacking
        or _forwards_keywords(function.code)
        or inlinable
        and not inlinable.keys().isdisjoint(function.code.co_names)
    ]
    return found, inlinable
