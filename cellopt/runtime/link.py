"""Puts the objects that `marshal` cannot store into optimized code.

`links` is `(tree, sites)`. A tree holds `(index, target)` for constants of one code object. The target is the name of
an object, the number of a site, or the tree of a nested code object. A site expects a named object, the code at a path
of indexes, or nothing yet.
"""

from cellopt.runtime import helpers, tracebacks
from cellopt.runtime.originals import TYPE, original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    Links = tuple[Any, ...]

STR, INT = TYPE(""), TYPE(0)
OBJECTS: "dict[str, Any]" = {
    **helpers.HELPERS,
    **{helper.__name__: helper for helper in (tracebacks.restore, tracebacks.restore_if_held, tracebacks.trim)},
}


def link(code: "CodeType", links: "Links") -> "CodeType":
    if not links:
        return code
    tree, expectations = links
    sites = [helpers.Site() for _ in expectations]
    code = _fill(code, tree, sites)
    for expected, site in original("zip")(expectations, sites):
        if TYPE(expected) is STR:
            site.expected = _named(expected)
        elif expected:
            site.expected = code
            for index in expected:
                site.expected = site.expected.co_consts[index]
    return code


def _fill(code: "CodeType", tree: "Links", sites: "list[helpers.Site]") -> "CodeType":
    constants = [*code.co_consts]
    for index, target in tree:
        if TYPE(target) is STR:
            constants[index] = OBJECTS.get(target) or _named(target)
        else:
            constants[index] = sites[target] if TYPE(target) is INT else _fill(constants[index], target, sites)
    return code.replace(co_consts=(*constants,))


def _named(name: str) -> "Any":
    if name == "reduce":
        import _functools  # type: ignore[import-not-found]

        return OBJECTS.setdefault(name, original(name, _functools.__name__))
    return OBJECTS.setdefault(name, original(name))
