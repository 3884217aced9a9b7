"""Keeps cellopt's own compiles from repeating the warnings that the plain compile gave."""

import _warnings
import sys
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILENAME = "<cellopt>"
# Not every `Warning`: a finalizer that happens to run meanwhile must still give its `ResourceWarning`.
COMPILER_WARNINGS = SyntaxWarning, DeprecationWarning, BytesWarning


class Silence:
    """Ignores the compiler's warnings in this thread alone, and notes whether there were any.

    `catch_warnings` would race with other threads, and make "once" warnings show again.
    """

    def __enter__(self) -> "Silence":
        self.has_warned = False
        self._thread: int | None = get_ident()
        self._filter = "ignore", self, COMPILER_WARNINGS, None, 0
        # The interpreter looks in the same places.
        module = sys.modules.get("warnings")
        self._filters: Any = getattr(module, "filters", _warnings.filters)
        if get_filters := getattr(module, "_get_filters", None):  # from 3.14 they may be a context variable
            self._filters = get_filters()
        self._filters.insert(0, self._filter)
        return self

    def __exit__(self, *error: object) -> None:
        self._thread = None  # another thread may have copied the filters meanwhile
        if self._filter in self._filters:
            self._filters.remove(self._filter)

    def match(self, message: str) -> bool:
        """Stands for the regular expression of the filter."""
        is_ours = self._thread == get_ident()
        self.has_warned |= is_ours
        return is_ours


def compile_quietly(source: "Any", flags: int, level: int = -1, path: str = FILENAME) -> "Any":
    mode = "single" if type(source).__name__ == "Interactive" else "exec"
    with Silence():
        return compile(source, path, mode, flags, dont_inherit=True, optimize=level)
