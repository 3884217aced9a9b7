"""`builtins` and `os` as they were at start-up.

An import may happen inside `mock.patch("builtins.open")` or on a fake file system, and must not use or disturb them.
Functions take their builtins from the `__builtins__` of their module, so importing that name from here is enough.
"""

import builtins
import os

__builtins__ = dict(vars(builtins))  # type: ignore[assignment]


def _copy(module: object) -> object:
    copy = type(builtins)(__name__)
    vars(copy).update(vars(module), __name__=__name__)
    return copy


TYPE_CHECKING = False
if not TYPE_CHECKING:
    os = _copy(os)
    os.path = _copy(os.path)
