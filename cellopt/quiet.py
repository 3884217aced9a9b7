"""Compiles without repeating the warnings that the plain compile gave."""

import re
import warnings
from typing import Any

FILENAME = "<cellopt>"
IGNORE = ("ignore", None, Warning, re.compile(re.escape(FILENAME)), 0)


def compile_quietly(source: Any, flags: int, level: int = -1) -> Any:
    # `catch_warnings` would race with other threads, and make "once" warnings show again.
    filters: Any = getattr(warnings, "_get_filters", lambda: warnings.filters)()
    filters.insert(0, IGNORE)
    try:
        return compile(source, FILENAME, "exec", flags, dont_inherit=True, optimize=level)
    finally:
        if IGNORE in filters:
            filters.remove(IGNORE)
