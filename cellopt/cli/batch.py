"""Compiles and optimizes source files, on as many cores as pay."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

from cellopt import pipeline
from cellopt.cli import Mistake
from cellopt.cli.output import err, with_progress
from cellopt.cli.sources import shown
from cellopt.hook.optimizer import decode
from cellopt.options import Options

Outcome = TypeVar("Outcome")

BYTES_FOR_A_WORKER = 200_000  # of source; less is optimized in the time that a worker takes to start
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
CGROUP = Path("/sys/fs/cgroup")


def compile_source(source: bytes | str, name: str) -> tuple[str, CodeType]:
    """The text and the plain code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            plain = compile(source, name, "exec", dont_inherit=True)
        return decode(source), plain
    except SyntaxError as error:
        place = [name, *(str(number) for number in (error.lineno, error.offset) if number and number > 0)]
        raise Mistake(f"{':'.join(place)}: syntax error: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Mistake(f"{name}: does not compile: {error}") from None


def compile_file(path: Path) -> tuple[str, CodeType]:
    try:
        return compile_source(path.read_bytes(), shown(path))
    except OSError as error:
        raise Mistake(f"{shown(path)}: {error.strerror}") from None


def optimize(source: str, plain: CodeType, options: Options, keep_trees: bool = False) -> pipeline.Result:
    with warnings.catch_warnings(action="ignore"):
        return pipeline.optimize(source, plain, options, sys.flags.optimize, keep_trees)


def for_each_file(work: Callable[[Path], Outcome], files: list[Path], activity: str) -> dict[Path, Outcome]:
    """The outcomes, in order. A file with a mistake has none: it gets a line on standard error."""
    gc.set_threshold(100_000)  # syntax trees are many small objects
    if len(files) == 1:
        return {files[0]: work(files[0])}
    with _mapper(count_workers(files)) as mapped:
        arriving = mapped(partial(_attempt, work), files)
        outcomes = dict(zip(files, with_progress(arriving, len(files), activity), strict=True))
    for outcome in outcomes.values():
        if isinstance(outcome, Mistake):
            err.print(str(outcome))
    return {file: outcome for file, outcome in outcomes.items() if not isinstance(outcome, Mistake)}


def count_workers(files: list[Path]) -> int:
    size = sum(file.stat().st_size for file in files if os.path.isfile(file))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, len(files), size // BYTES_FOR_A_WORKER, *_quotas()))


def _quotas() -> Iterator[int]:
    """How many cores' worth of time a container may use. It sees all the cores of its host."""
    own = [line.removeprefix("0::/") for line in _words(Path("/proc/self/cgroup")) if line.startswith("0::/")]
    groups = [CGROUP / folder for name in own for folder in (Path(name), *Path(name).parents)] or [CGROUP]
    version_1 = _words(CGROUP / "cpu/cpu.cfs_quota_us") + _words(CGROUP / "cpu/cpu.cfs_period_us")
    for limit in version_1, *(_words(group / "cpu.max") for group in groups):
        if len(limit) == 2 and limit[0].isdecimal():  # with no limit it is "max" or -1
            yield math.ceil(int(limit[0]) / int(limit[1]))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


@contextmanager
def _mapper(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Something like `map`."""
    if workers == 1:
        yield map
        return
    from unittest import mock  # slow to import

    # A spawned worker imports `signal` and more before it gets our `sys.path`, and must not find the project's.
    with mock.patch.dict(os.environ, PYTHONSAFEPATH="1", PYTHONPATH=""):
        context = multiprocessing.get_context(START_METHOD)
        pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        try:
            yield partial(pool.map, chunksize=4)
        finally:
            pool.shutdown(cancel_futures=True)


def _attempt(work: Callable[[Path], Outcome], file: Path) -> Outcome | Mistake:
    try:
        return work(file)
    except Mistake as mistake:
        return mistake
