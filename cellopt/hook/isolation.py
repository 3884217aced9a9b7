"""Decides whether cellopt may load and run more of itself now, in the middle of the application."""

import builtins
import sys
from _thread import RLock

from cellopt.hook.unpatched import BUILTINS, os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

__builtins__ = BUILTINS

ROOM = 300  # frames; loading the optimizer takes about 100
WAIT_SECONDS = 2  # for another thread, which may itself be waiting for a module that this thread is importing
# Shells and debuggers replace these for good, and the optimizer calls none of them.
UNUSED_BUILTINS = frozenset("_ breakpoint copyright credits exit help input license print quit".split())
_AT_START = [
    (builtins, {name: value for name, value in BUILTINS.items() if name not in UNUSED_BUILTINS}),
    (sys, {name: getattr(sys, name) for name in ("version_info", "hexversion", "implementation", "platform")}),
]

_lock = RLock()
_is_stuck = False  # the last wait for the lock was in vain, as every one is if its thread was lost in a fork
_is_inside = False


class Unavailable(BaseException):
    """The optimizer cannot run now, and the message says why. No `except Exception` on the way may swallow it."""


def exclusively(work: "Callable[[], Result]") -> "Result":
    """Call `work`, which may import, while no other thread does such work or forks. Raises `Unavailable`."""
    global _is_inside
    if name := _patched_name():
        raise Unavailable(f"{name} is patched")
    if not _has_room(ROOM):
        raise Unavailable("the stack is nearly full")
    if not _acquire():
        raise Unavailable("another thread is using the optimizer")
    was_inside = _is_inside
    try:
        if was_inside:  # a signal handler or a finalizer is importing
            raise Unavailable("it was imported while the optimizer was busy")
        _is_inside = True
        return work()
    except (ImportError, OSError, MemoryError, RecursionError) as error:
        raise_if_interruption(error)
        raise Unavailable(f"the optimizer cannot run: {error!r}") from None
    finally:
        _is_inside = was_inside
        _lock.release()


def raise_if_interruption(error: BaseException) -> None:
    """For an error that would otherwise be swallowed: one from a signal handler belongs to the application."""
    # Until the optimizer has been needed, there is next to no time for a signal, and it is enough to know a timeout.
    interruptions = sys.modules.get("cellopt.interruptions")
    if interruptions.is_interruption(error) if interruptions else type(error) is TimeoutError:
        raise error


def _patched_name() -> str | None:
    for module, values in _AT_START:
        current = module.__dict__
        for name, value in values.items():
            if current.get(name) is not value:
                return f"{module.__name__}.{name}"
    return None


def _has_room(frames: int) -> bool:
    try:
        return frames == 0 or _has_room(frames - 1)
    except RecursionError:
        return False


def _acquire() -> bool:
    global _is_stuck
    is_acquired = _lock.acquire(timeout=0 if _is_stuck else WAIT_SECONDS)
    _is_stuck = not is_acquired
    return is_acquired


def _release_after_fork() -> None:
    try:
        _lock.release()
    except RuntimeError:  # the wait before the fork was in vain
        pass


# A child that inherited the lock of a half-imported module, such as `ast`, would hang when it imports that module.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire, after_in_parent=_release_after_fork, after_in_child=_release_after_fork)
