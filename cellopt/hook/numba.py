"""Gives numba the plain code of a function whose own module never names numba, and so was optimized."""

import sys
from _frozen_importlib_external import PathFinder, SourceFileLoader

from cellopt.hook import places
from cellopt.hook.cache import Entry
from cellopt.hook.codes import interface, nested, place
from cellopt.hook.unpatched import BUILTINS
from cellopt.quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any

__builtins__ = BUILTINS

READER = "numba.core.bytecode"  # numba reads every function through this module

# For each file, every optimized version of it that was loaded, with the source or the entry that it came from.
_versions: "dict[str, list[tuple[CodeType, Entry | bytes | str]]]" = {}
_is_installed: bool | None = None


def remember(path: str, code: "CodeType", origin: Entry | bytes | str) -> None:
    """The file may be edited, or replaced by a deployment, before numba first compiles one of its functions."""
    global _is_installed
    if _is_installed is None:
        _is_installed = bool(PathFinder.find_spec("numba"))
    # Reading every installed source would slow each cached start, so that is only done if numba may come.
    if isinstance(origin, Entry) and (_is_installed or not places.library_root(path)):
        _source(origin)
    _versions.setdefault(path, []).append((code, origin))


def _source(origin: Entry | bytes | str) -> bytes | str | None:
    try:
        return origin if not isinstance(origin, Entry) else origin.source if origin.is_made_from_source() else None
    except OSError:
        return None


def plain_counterpart(code: "CodeType") -> "CodeType | None":
    """What optimized `code` was made from, if just one code object of that source can stand in for it."""
    for module, origin in _versions.get(code.co_filename, ()):
        if any(inner is code for inner in nested(module)) and (source := _source(origin)):
            plain = nested(compile_quietly(source, 0, path=code.co_filename))
            found = [other for other in plain if (place(other), interface(other)) == (place(code), interface(code))]
            return found[0] if len(found) == 1 else None
    return None


class ReaderLoader(SourceFileLoader):
    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        serve_if_loaded()


def serve_when_loaded(spec: "ModuleSpec") -> None:
    if isinstance(spec.loader, SourceFileLoader):
        spec.loader = ReaderLoader(spec.loader.name, spec.loader.path)


def serve_if_loaded() -> None:
    reader: Any = sys.modules.get(READER)
    if not (read := getattr(reader, "get_code_object", None)) or read.__module__ == __name__:
        return

    def get_code_object(function: object) -> "CodeType | None":
        code = read(function)
        return code and plain_counterpart(code) or code

    reader.get_code_object = get_code_object
