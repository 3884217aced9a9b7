"""Takes apart the code that has constants to be linked, in the form that `runtime.link` describes."""

from collections.abc import Sequence
from operator import attrgetter
from types import CodeType
from typing import Any

from cellopt.ir import markers
from cellopt.runtime.link import CONSTANTS

FIELDS = (
    "argcount posonlyargcount kwonlyargcount nlocals stacksize flags code consts names varnames filename name qualname "
    "firstlineno linetable exceptiontable freevars cellvars"
)
ARGUMENTS = attrgetter(*(f"co_{field}" for field in FIELDS.split()))  # of `CodeType`


def blueprint(module: CodeType, sites: Sequence[object]) -> CodeType | list[Any]:
    """`module` itself, if it has nothing to link."""
    parts: list[Any] = []

    def take_apart(code: CodeType) -> bool:
        constants, holes = list(code.co_consts), []
        for index, constant in enumerate(code.co_consts):
            if type(constant) is CodeType and take_apart(constant):
                key: str | int = len(sites) + len(parts) - 1
            elif type(constant) is str and constant.startswith(markers.LINK):
                name = constant.removeprefix(markers.LINK)
                key = int(name) if name.isdigit() else name
            else:
                continue
            constants[index] = key
            holes.append(index)
        if holes:
            parts.append([*ARGUMENTS(code), tuple(holes)])
            parts[-1][CONSTANTS] = constants
        return bool(holes)

    return [tuple(sites), parts] if take_apart(module) else module
