"""Compiles and optimizes source files, on all cores."""

import gc
import multiprocessing
import signal
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import TypeVar

from cellopt import pipeline
from cellopt.cli import Mistake
from cellopt.cli.output import err, with_progress
from cellopt.cli.sources import shown
from cellopt.options import Options

Outcome = TypeVar("Outcome")


def compile_source(source: bytes | str, name: str) -> tuple[str, CodeType]:
    """The text and the plain code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            plain = compile(source, name, "exec", dont_inherit=True)
        return source if isinstance(source, str) else decode_source(source), plain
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
    # A fresh interpreter would import from the user's folder first.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(mp_context=context, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        arriving = pool.map(partial(_attempt, work), files, chunksize=4)
        outcomes = dict(zip(files, with_progress(arriving, len(files), activity), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    for outcome in outcomes.values():
        if isinstance(outcome, Mistake):
            err.print(str(outcome))
    return {file: outcome for file, outcome in outcomes.items() if not isinstance(outcome, Mistake)}


def _attempt(work: Callable[[Path], Outcome], file: Path) -> Outcome | Mistake:
    try:
        return work(file)
    except Mistake as mistake:
        return mistake
