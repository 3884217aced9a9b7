"""Builds optimized code around the objects that `marshal` cannot store.

A blueprint is `[sites, parts]`. A site expects a named object, the constant at a path of indexes, or nothing yet. A
part lists the arguments of `CodeType`, then the indexes of its holes. The constant in a hole is the name of an
object, or the number of a site or of an earlier part, counted together. The last part is the module.

Loading whole code and then replacing its constants would make each code object twice.
"""

from cellopt.runtime import helpers, tracebacks
from cellopt.runtime.originals import TYPE, original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

CONSTANTS = 7  # among the arguments of `CodeType`
STR, TUPLE, Code = TYPE(""), TYPE(()), TYPE(original.__code__)
OBJECTS: "dict[str, Any]" = {
    **helpers.HELPERS,
    **{helper.__name__: helper for helper in (tracebacks.restore, tracebacks.restore_if_held, tracebacks.trim)},
}


def link(blueprint: "Any") -> "CodeType":
    """This uses `blueprint` up."""
    if TYPE(blueprint) is Code:
        return blueprint
    expectations, parts = blueprint
    made: list[Any] = [helpers.Site() for _ in expectations]
    for part in parts:
        constants = part[CONSTANTS]
        for index in part.pop():
            key = constants[index]
            constants[index] = OBJECTS.get(key) or (_named(key) if TYPE(key) is STR else made[key])
        part[CONSTANTS] = TUPLE(constants)
        made.append(Code(*part))
    for expected, site in _named("zip")(expectations, made):
        if TYPE(expected) is STR:
            site.expected = _named(expected)
        elif expected:
            site.expected = made[-1]
            for index in expected:
                site.expected = site.expected.co_consts[index]
    return made[-1]


def _named(name: str) -> "Any":
    if name not in OBJECTS:
        if name == "reduce":
            import _functools  # type: ignore[import-not-found]  # noqa: F401
        OBJECTS[name] = original(name, "_functools" if name == "reduce" else "builtins")
    return OBJECTS[name]
