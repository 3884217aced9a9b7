"""Calls of a C method with arguments that it does not take, whose message depends on how the call is compiled."""

import ast
from functools import cache

from cellopt.analysis import arguments
from cellopt.analysis.library import BUILTIN_TYPES, METHODS
from cellopt.quiet import compile_quietly

# The methods of `deque` that no builtin type has. Before 3.13 their signatures are not on record.
DEQUE_SIGNATURES = {"appendleft": "(item, /)", "extendleft": "(items, /)", "popleft": "()", "rotate": "(n=1, /)"}
ANY_ARGUMENTS = "(*args, **kwargs)"


def fails_on_builtin_types(call: ast.Call) -> bool:
    """It calls a method that they or `deque` have, with arguments that none of them takes."""
    name = getattr(call.func, "attr", "")
    if name not in METHODS or ast.Starred in map(type, call.args) or not all(word.arg for word in call.keywords):
        return False
    signatures = _signatures(name)
    return bool(signatures) and not any(arguments.match(signature, call) for signature in signatures)


@cache
def _signatures(name: str) -> list[ast.arguments]:
    if name in DEQUE_SIGNATURES:
        return [_parse(DEQUE_SIGNATURES[name])]
    methods = (getattr(kind, name) for kind in BUILTIN_TYPES if hasattr(kind, name))
    return [_parse(text) for text in {getattr(method, "__text_signature__", "") or ANY_ARGUMENTS for method in methods}]


def _parse(signature: str) -> ast.arguments:
    """As `inspect.signature` does, which is slow to import. A `$` marks the parameter that takes the receiver."""
    text = signature.replace("$", "").replace("<unrepresentable>", "None")
    try:
        found: ast.arguments = compile_quietly(f"def f{text}: pass", ast.PyCF_ONLY_AST).body[0].args
    except SyntaxError:  # as for `($self, sub[, start[, end]], /)`
        return _parse(ANY_ARGUMENTS)
    if "$" in signature:
        del (found.posonlyargs or found.args)[0]
    return found
