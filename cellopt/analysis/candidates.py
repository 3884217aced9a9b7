"""A cheap look at plain code, so that most functions are never parsed."""

import inspect
import re
from opcode import opmap
from types import CodeType

from cellopt.analysis.module import Definition, Module

ENTRY_LINES = 6  # an entry starts within these
STEPS_FOR_A_DICT = 55  # instructions; in a longer function, one dict less does not show
CACHE, DICT_MERGE = opmap["CACHE"], opmap["DICT_MERGE"]


def _pack_names(code: CodeType) -> list[str]:
    count = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return list(code.co_varnames[code.co_argcount + code.co_kwonlyargcount :][:count])


def _running_lines(function: Definition, count: int | None = None) -> str:
    """The first lines that have code, so not the docstring."""
    numbers = sorted({line for _, _, line in function.code.co_lines() if line and line > function.line})
    return "\n".join(function.module.lines[number - 1] for number in (numbers or [function.line])[:count])


def unpacks_arguments(function: Definition) -> bool:
    names = "|".join(map(re.escape, _pack_names(function.code)))
    idioms = rf"(\b(len|list)\(|= |if |not | in )({names})\b(?!\.items)|(?<![\w.])({names})(\[|\.pop|\.get)"
    return bool(names and re.search(idioms, _running_lines(function, ENTRY_LINES)))


def _forwards_keywords(function: Definition) -> bool:
    if not function.code.co_flags & inspect.CO_VARKEYWORDS:
        return False
    operations = function.code.co_code[::2]
    is_small = len(operations) - operations.count(CACHE) <= min(operations.count(DICT_MERGE), 2) * STEPS_FOR_A_DICT
    return is_small and "**" + _pack_names(function.code)[-1] in _running_lines(function)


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
