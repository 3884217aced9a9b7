"""Puts optimized functions into a module's plain code."""

from types import CodeType


def graft(code: CodeType, functions: dict[tuple[int, ...], CodeType]) -> CodeType:
    """`functions` are keyed by their paths of indexes into `co_consts`."""
    if () in functions:
        return functions[()]
    inside: dict[int, dict[tuple[int, ...], CodeType]] = {}
    for path, function in functions.items():
        inside.setdefault(path[0], {})[path[1:]] = function
    constants = list(code.co_consts)
    for index, held in inside.items():
        constants[index] = graft(constants[index], held)
    return code.replace(co_consts=tuple(constants))
