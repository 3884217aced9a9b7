"""Puts optimized functions into a module's plain code, and lists the constants that are still to be linked."""

from types import CodeType
from typing import Any

from cellopt import markers


def graft(code: CodeType, functions: dict[tuple[int, ...], CodeType]) -> tuple[CodeType, tuple[Any, ...]]:
    """`functions` are keyed by their paths of indexes into `co_consts`."""
    if () in functions:
        return functions[()], _links(functions[()])
    inside: dict[int, dict[tuple[int, ...], CodeType]] = {}
    for path, function in functions.items():
        inside.setdefault(path[0], {})[path[1:]] = function
    constants, tree = list(code.co_consts), []
    for index, held in inside.items():
        constants[index], links = graft(constants[index], held)
        if links:
            tree.append((index, links))
    return code.replace(co_consts=tuple(constants)), tuple(tree)


def _links(code: CodeType) -> tuple[Any, ...]:
    tree: list[tuple[int, Any]] = []
    for index, constant in enumerate(code.co_consts):
        if type(constant) is CodeType and (links := _links(constant)):
            tree.append((index, links))
        elif type(constant) is str and constant.startswith(markers.LINK):
            target = constant.removeprefix(markers.LINK)
            tree.append((index, int(target) if target.isdigit() else target))
    return tuple(tree)
