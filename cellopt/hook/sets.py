"""`marshal` reorders a constant set, so cached code that stands for fresh code is given the fresh sets."""

import marshal

from cellopt.hook.unpatched import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

__builtins__ = BUILTINS


def set_constants(code: "CodeType") -> dict[frozenset[bytes], frozenset[object]]:
    """The sets in `code`, by content."""
    sets = {}
    for constant in code.co_consts:
        if type(constant) is frozenset:
            sets[_set_key(constant)] = constant
        elif type(constant) is _Code:
            sets.update(set_constants(constant))
    return sets


def with_set_constants(value: "Any", sets: dict[frozenset[bytes], frozenset[object]]) -> "Any":
    """`value` is code, a blueprint or a part of one."""
    if type(value) is list:
        return [with_set_constants(part, sets) for part in value]
    if type(value) is _Code:
        return value.replace(co_consts=tuple(with_set_constants(list(value.co_consts), sets)))
    return sets.get(_set_key(value), value) if type(value) is frozenset else value


def _set_key(constant: frozenset) -> frozenset[bytes]:
    # Tells `{1}` from `{1.0}`. Format 2 does not depend on interning or reference counts.
    return frozenset(marshal.dumps(member, 2) for member in constant)


_Code = type(_set_key.__code__)
