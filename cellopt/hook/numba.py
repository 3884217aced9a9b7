"""Gives numba the plain code of a function whose own module never names numba, and so was optimized."""

from _frozen_importlib_external import SourceFileLoader

from cellopt.hook.cache import Entry
from cellopt.hook.codes import interface, nested, place
from cellopt.hook.loader import versions
from cellopt.hook.unpatched import BUILTINS
from cellopt.quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any

__builtins__ = BUILTINS


def plain_counterpart(code: "CodeType") -> "CodeType | None":
    """What optimized `code` was made from, if just one code object of that source can stand in for it."""
    for module, origin in versions.get(code.co_filename, ()):
        if code in nested(module):
            if not (source := origin.original_source() if isinstance(origin, Entry) else origin):
                return None
            plain = nested(compile_quietly(source, 0, path=code.co_filename))
            found = [other for other in plain if (place(other), interface(other)) == (place(code), interface(code))]
            return found[0] if len(found) == 1 else None
    return None


class ReaderLoader(SourceFileLoader):
    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        serve_plain_code(module)


def serve_when_loaded(spec: "ModuleSpec") -> None:
    if isinstance(spec.loader, SourceFileLoader):
        spec.loader = ReaderLoader(spec.loader.name, spec.loader.path)


def serve_plain_code(reader: "Any") -> None:
    if not (read := getattr(reader, "get_code_object", None)) or read.__module__ == __name__:
        return

    def get_code_object(function: object) -> "CodeType | None":
        code = read(function)
        return code and plain_counterpart(code) or code

    reader.get_code_object = get_code_object
