"""Looks into nested code objects, without the imports of `analysis`."""

import marshal

from cellopt.hook.unpatched import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

__builtins__ = BUILTINS

KIND = 0x2AC  # the flags for `*args`, `**kwargs`, generators and coroutines


def nested(code: "CodeType") -> "list[CodeType]":
    """`code` and all the code inside it."""
    found = {id(code): code}
    queue = [code]
    for outer in queue:
        for constant in outer.co_consts:
            if type(constant) is Code and id(constant) not in found:
                found[id(constant)] = constant
                queue.append(constant)
    return queue


Code = type(nested.__code__)


def place(code: "CodeType") -> tuple[str, int]:
    return code.co_qualname, code.co_firstlineno


def interface(code: "CodeType") -> tuple[object, ...]:
    """What the function object around it, with its cells and defaults, relies on."""
    named, kind = code.co_argcount + code.co_kwonlyargcount, code.co_flags & KIND
    return code.co_freevars, code.co_varnames[:named], code.co_argcount, code.co_posonlyargcount, kind


def set_constants(code: "CodeType") -> list[frozenset[object]]:
    return [constant for inner in nested(code) for constant in inner.co_consts if type(constant) is frozenset]


def with_sets_of(fresh: "CodeType", cached: "Any") -> "Any":
    """`marshal` reorders a constant set, so cached code that stands for fresh code is given the fresh sets."""
    sets = {_set_key(constant): constant for constant in set_constants(fresh)}
    rebuilt: dict[int, CodeType] = {}  # a guard compares code by identity, so what was shared must stay shared

    def visit(value: "Any") -> "Any":
        if type(value) is Code:
            if id(value) not in rebuilt:
                rebuilt[id(value)] = value.replace(co_consts=tuple(map(visit, value.co_consts)))
            return rebuilt[id(value)]
        return sets.get(_set_key(value), value) if type(value) is frozenset else value

    return visit(cached) if sets else cached


def _set_key(constant: frozenset) -> frozenset[bytes]:
    # Tells `{1}` from `{1.0}`. Format 2 does not depend on interning or reference counts.
    return frozenset(marshal.dumps(member, 2) for member in constant)
