"""Tells an error that interrupted the optimizer from one that the optimizer caused."""

import _signal  # type: ignore[import-not-found]
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

# The packages whose code runs as part of the optimizer.
LIBRARIES = frozenset(["cellopt", "bytecode", *sys.stdlib_module_names])


def is_interruption(error: BaseException) -> bool:
    """Whether `error` belongs to the application: a signal handler raised it, or another thread sent it."""
    if not isinstance(error, Exception) or type(error).__module__.partition(".")[0] not in LIBRARIES:
        return True
    entry = error.__traceback__
    while entry and entry.tb_next:
        if _is_signal_handler(entry.tb_next.tb_frame, interrupted=entry.tb_frame):
            return True
        entry = entry.tb_next
    return False


def _is_signal_handler(frame: "FrameType", interrupted: "FrameType") -> bool:
    """A handler may have put back the one before it, or deleted its arguments, so either sign is enough."""
    for value in list(frame.f_locals.values()):
        if value is interrupted or type(value) is tuple and any(item is interrupted for item in value):
            return True
    handlers = map(_signal.getsignal, _signal.valid_signals())
    return any(getattr(handler, "__code__", None) is frame.f_code for handler in handlers)
