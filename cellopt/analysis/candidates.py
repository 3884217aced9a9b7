"""A cheap look at plain code, so that most functions are never parsed."""

import inspect
import re
from opcode import opmap
from types import CodeType

from cellopt.analysis.module import Definition, Module

SMALL_WRAPPER_STEPS = 120  # instructions; in a longer function, one dict less does not show
CACHE, DICT_MERGE = opmap["CACHE"], opmap["DICT_MERGE"]


def _pack_names(code: CodeType) -> list[str]:
    count = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return list(code.co_varnames[code.co_argcount + code.co_kwonlyargcount :][:count])


def _text(function: Definition) -> str:
    return "\n".join(function.module.lines[function.line - 1 : function.end_line])


def unpacks_arguments(function: Definition) -> bool:
    names = "|".join(map(re.escape, _pack_names(function.code)))
    idioms = rf"(\b(len|list)\(|= |if |not | in )({names})\b(?!\.items)|\b({names})(\[|\.pop|\.get)"
    return bool(names and re.search(idioms, _text(function)))


def _forwards_keywords(function: Definition) -> bool:
    code = function.code
    if not code.co_flags & inspect.CO_VARKEYWORDS or DICT_MERGE not in (operations := code.co_code[::2]):
        return False
    is_small = len(operations) - operations.count(CACHE) <= SMALL_WRAPPER_STEPS
    return is_small and _text(function).count("**" + _pack_names(code)[-1]) > 1


def has_closures(function: Definition) -> bool:
    return any(type(constant) is CodeType for constant in function.code.co_consts)


def candidates(module: Module) -> tuple[list[Definition], dict[str, Definition]]:
    """The functions that may have something to rewrite, and the global ones whose entry a caller may fold away."""
    unpacking = {function for function in module.functions if unpacks_arguments(function)}
    inlinable = {name: function for name, function in module.globals.items() if function in unpacking}
    found = [
        function
        for function in module.functions
        if has_closures(function)
        or function in unpacking
        or _forwards_keywords(function)
        or not inlinable.keys().isdisjoint(function.code.co_names)
    ]
    return found, inlinable
