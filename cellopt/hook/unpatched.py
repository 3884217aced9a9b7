"""`builtins` and `os` as they were at start-up.

An import may happen inside `mock.patch("builtins.open")` or on a fake file system, and must not use or disturb them.
Functions take their builtins from the `__builtins__` of their module, so a module sets that to `BUILTINS`.
"""

import builtins
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _copy(module: object) -> "Any":
    copy = type(builtins)(__name__)
    vars(copy).update(vars(module), __name__=__name__)
    return copy


BUILTINS: "Any" = dict(vars(builtins))
os = _copy(os)
os.path = _copy(os.path)
