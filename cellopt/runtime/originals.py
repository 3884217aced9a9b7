"""Finds the interpreter's own builtins, even while a program has them patched."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TYPE: "Any" = ().__class__.__class__
OBJECT = TYPE.__mro__[1]
BUILTIN_FUNCTION = TYPE(sys.exit)
IMMUTABLE_TYPE = 1 << 8  # no class that is written in Python has this flag


def original(name: str, module: str = "builtins") -> "Any":
    """The builtin function or type `name`."""
    home = sys.modules[module]

    def is_it(candidate: "Any") -> bool:
        if TYPE(candidate) is BUILTIN_FUNCTION:
            return candidate.__self__ is home and candidate.__name__ == name
        is_builtin_type = TYPE(candidate) is TYPE and candidate.__flags__ & IMMUTABLE_TYPE
        return is_builtin_type and (candidate.__module__, candidate.__name__) == (module, name)

    current = home.__dict__.get(name)
    if is_it(current):
        return current
    import gc

    candidates = [OBJECT]
    for kind in candidates:
        candidates += [child for child in TYPE.__subclasses__(kind) if child.__flags__ & IMMUTABLE_TYPE]
    for candidate in candidates + gc.get_objects():
        if is_it(candidate):
            return candidate
    return lambda *arguments: current(*arguments)  # type: ignore[misc]  # no guard ever matches this
