"""Checks that the libraries which the optimizer uses are the real ones: neither shadowed nor mocked."""

import sys

from cellopt.hook import PACKAGE_FOLDER, STARTING_PATH, places
from cellopt.hook.codes import nested
from cellopt.hook.isolation import Unavailable
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.interruptions import LIBRARIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from types import CodeType, ModuleType
    from typing import Any

__builtins__ = BUILTINS

# Parts of the standard library that need not be inside its folder.
STDLIB_ELSEWHERE = "lib-dynload", "DLLs", "python{}{}.zip".format(*sys.version_info)
_Function = type(nested)

# The attributes of library modules that cellopt's code names, each with the value that it had when last checked.
_used: "dict[tuple[ModuleType, str], object]" = {}


def library_path(name: str) -> list[str]:
    """The folders in which the library `name` may be, which are never the application's own."""
    folders = dict.fromkeys([*STARTING_PATH, *places.search_path()])
    if name in sys.stdlib_module_names:
        return [folder for folder in folders if _is_stdlib_folder(folder)]
    return [folder for folder in folders if _is_bytecode_library(os.path.join(folder, name))]


def _is_stdlib_folder(folder: str) -> bool:
    return folder == places.STDLIB or os.path.basename(folder) in STDLIB_ELSEWHERE


def is_library_file(path: str) -> bool:
    """Whether code from `path` may be part of the optimizer's work."""
    if path.startswith(("<frozen ", PACKAGE_FOLDER + os.sep)) or _is_stdlib_folder(os.path.dirname(path)):
        return True
    return places.library_root(path) == places.STDLIB or _is_bytecode_library(os.path.dirname(path))


def _is_bytecode_library(folder: str) -> bool:
    """That is the optimizer's one dependency, and a name that applications use too."""
    return os.path.basename(folder) == "bytecode" and os.access(os.path.join(folder, "concrete.py"), os.F_OK)


def check_imports(code: "CodeType", borrowed: "Mapping[str, object]") -> None:
    """Refuse to run a library's `code` if `sys.modules` would give it something other than the library it asks for."""
    # `co_names` holds what is imported, among other names. One too many can only keep a module plain.
    for library in {word.partition(".")[0] for word in code.co_names} & LIBRARIES - {"builtins"}:
        if library in sys.modules:
            _check_module(library, code.co_names, borrowed)


def checked_builtins(code: "CodeType", borrowed: "Mapping[str, object]") -> "dict[str, Any]":
    """The builtins for one of cellopt's modules: unpatched ones, with an `__import__` that checks what it finds."""
    names = {name for inner in nested(code) for name in inner.co_names}

    def checked_import(name: str, *rest: "Any") -> "ModuleType":
        library = name.partition(".")[0]
        if library not in LIBRARIES or library in ("cellopt", "builtins"):
            return __import__(name, *rest)
        if library in sys.modules:
            _check_module(library, names, borrowed)
        module = __import__(name, *rest)
        for attribute in names & vars(module).keys():  # the application may patch it later
            _used.setdefault((module, attribute), None)
        return module

    return BUILTINS | {"__import__": checked_import}


def _check_module(name: str, used: "Iterable[str]", borrowed: "Mapping[str, object]") -> None:
    spec = getattr(module := sys.modules[name], "__spec__", None)
    if spec and borrowed.get(name) is spec:
        return
    origin = getattr(spec, "origin", None) or ""
    if origin not in ("built-in", "frozen") and not is_library_file(origin):
        raise Unavailable(f"the optimizer needs {name}, and the application has its own module of that name")
    if getattr(spec, "_initializing", False):
        raise Unavailable(f"the optimizer needs {name}, which is still being imported")
    _check_attributes(module, used)


def check_for_mocks() -> None:
    for (module, name), checked in _used.items():
        if (value := vars(module).get(name)) is not checked:
            _check_attributes(module, [name])
            _used[module, name] = value


def _check_attributes(module: "ModuleType", used: "Iterable[str]") -> None:
    values = vars(module)
    for name in used:
        if callable(value := values.get(name)) and _is_stand_in(value):
            raise Unavailable(f"{module.__name__}.{name} is patched")


def _is_stand_in(value: object) -> bool:
    if isinstance(value, _Function):
        return not is_library_file(value.__code__.co_filename)
    home = (value if isinstance(value, type) else type(value)).__module__
    return home == "unittest.mock" or home.partition(".")[0] not in LIBRARIES
