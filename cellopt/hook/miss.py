"""What happens when the cache has no entry: optimize, report, store."""

import marshal
import sys
from _thread import get_ident
from time import monotonic

from cellopt import __version__
from cellopt.hook import is_strict, warn
from cellopt.hook.cache import Entry
from cellopt.hook.connection import Job, WorkerError
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import Options, Variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType

    from cellopt.worker.answer import Reply, Request

__builtins__ = BUILTINS

PATIENCE = 1.0  # seconds of optimizing before a terminal is told why the program is slow to start
FIRST_RUN = "cellopt: optimizing modules; later runs will load them from the cache\n"
NOT_CACHED = "cellopt: optimizing modules, but cannot cache them here; `cellopt build` does it ahead of time\n"

_seconds_spent = 0.0
_has_told = False
_worker_is_broken = False
_optimizing_here: set[int] = set()


def build(
    source: bytes | str, path: str, variant: Variant, entry: Entry | None, compile_plain: "Callable[[], CodeType]"
) -> "tuple[CodeType, bytes | None]":
    """The plain code, and the payload of a cache entry unless the code has to stay plain."""
    if _worker_is_broken or get_ident() in _optimizing_here:
        return compile_plain(), None
    started = monotonic()
    optimize = _optimize_in_worker if hasattr(os, "posix_spawn") else _optimize_here
    plain, (payload, failures) = optimize((source, path, variant, sys.flags.optimize), compile_plain)
    report(path, failures)
    if entry and payload:
        _tell_terminal(monotonic() - started, cached=not sys.dont_write_bytecode and entry.write(payload))
    return plain, payload


def fill_cache(path: str, options: Options) -> dict[str, int] | None:
    """Write the entry for one file ahead of time, whatever `-B` says. Returns its rewrites by pass.

    The optimizer runs in this process. None means that the file does not compile; `OSError`, that it cannot be read or
    that its entry cannot be written.
    """
    from cellopt.worker.answer import answer

    variant = options.variant
    entry = Entry(os.path.abspath(path), variant)
    payload: bytes | memoryview | None = entry.read(private=False)
    if not payload:
        payload, failures = answer(entry.source, entry.source_path, variant, sys.flags.optimize)
        report(path, failures)
        if not payload:
            return None
        entry.write_shared(payload)
    return marshal.loads(payload)[1]


def _optimize_in_worker(request: "Request", compile_plain: "Callable[[], CodeType]") -> "tuple[CodeType, Reply]":
    global _worker_is_broken
    with Job(request) as job:
        plain = compile_plain()  # while the worker is busy
        try:
            return plain, job.result()
        except WorkerError as error:
            if is_strict():
                raise
            _worker_is_broken = True
            warn(f"{error}, so modules stay plain unless `cellopt build` has cached them")
            return plain, (None, [])


def _optimize_here(request: "Request", compile_plain: "Callable[[], CodeType]") -> "tuple[CodeType, Reply]":
    """For Windows, which cannot start a worker this way. What the optimizer itself imports stays plain."""
    plain = compile_plain()
    _optimizing_here.add(get_ident())
    try:
        from cellopt.worker.answer import answer

        return plain, answer(*request)
    finally:
        _optimizing_here.discard(get_ident())


def report(path: str, failures: list[tuple[str, int, str]]) -> None:
    """One warning for all the functions of a module on which a pass failed."""
    if not failures:
        return
    details = "".join(f"\n  {path}:{line}: {function}: {error}" for function, line, error in failures)
    message = (
        "a pass failed, so this code stays plain. Please report it, with the source of the function, "
        f"as a bug in cellopt {__version__} on Python {sys.version.split()[0]}:{details}"
    )
    if is_strict():
        raise RuntimeError(f"cellopt: {message}")
    warn(message)


def _tell_terminal(seconds: float, cached: bool) -> None:
    global _seconds_spent, _has_told
    _seconds_spent += seconds
    if _seconds_spent > PATIENCE and not _has_told:
        _has_told = True
        if os.isatty(2):
            os.write(2, (FIRST_RUN if cached else NOT_CACHED).encode())
