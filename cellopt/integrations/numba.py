"""Gives numba the plain code of a function whose own module never names numba, and so was optimized."""

from _frozen_importlib_external import SourceFileLoader

from cellopt.hook.loader import rewritten
from cellopt.integrations.counterparts import plain_counterpart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any


class ReaderLoader(SourceFileLoader):
    """Loads `numba.core.bytecode`, through which numba reads every function."""

    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        serve_plain_code(module)


def serve_plain_code(reader: "Any") -> None:
    if not (read := getattr(reader, "get_code_object", None)):
        return

    def get_code_object(function: object) -> "CodeType | None":
        code = read(function)
        return code and code.co_filename in rewritten and plain_counterpart(code) or code

    reader.get_code_object = get_code_object
