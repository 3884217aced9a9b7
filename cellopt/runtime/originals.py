"""Finds the interpreter's own builtins, even while a program has them patched."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TYPE: "Any" = ().__class__.__class__
OBJECT = TYPE.__mro__[1]
BUILTIN_FUNCTION = TYPE(sys.exit)
MODULE = TYPE(sys)
STANDARD_EXTENSIONS = ("/lib-dynload", "/DLLs")
IMMUTABLE_TYPE = 1 << 8  # no class that is written in Python has this flag


def is_original(candidate: "Any", name: str, module: str) -> bool:
    """`candidate` is the function or type `name` that the standard module `module` defines in C."""
    if TYPE(candidate) is not BUILTIN_FUNCTION:
        is_builtin_type = TYPE(candidate) is TYPE and candidate.__flags__ & IMMUTABLE_TYPE != 0
        return is_builtin_type and (candidate.__module__, candidate.__name__) == (module, name)
    home = candidate.__self__
    if TYPE(home) is not MODULE or (home.__dict__.get("__name__"), candidate.__name__) != (module, name):
        return False
    # A program can have an extension of its own that is named like a standard one.
    folder = home.__dict__.get("__file__", "").replace("\\", "/").rpartition("/")[0]
    return module in sys.builtin_module_names or folder.endswith(STANDARD_EXTENSIONS)


def original(name: str, module: str = "builtins") -> "Any":
    """The function or type `name` of a module that has been imported."""
    current = sys.modules[module].__dict__.get(name)
    if is_original(current, name, module):
        return current
    import gc

    candidates = [OBJECT]
    for kind in candidates:
        candidates += [child for child in TYPE.__subclasses__(kind) if child.__flags__ & IMMUTABLE_TYPE]
    for candidate in candidates + gc.get_objects():
        if is_original(candidate, name, module):
            return candidate
    return lambda *arguments: current(*arguments)  # type: ignore[misc]  # no guard ever matches this
