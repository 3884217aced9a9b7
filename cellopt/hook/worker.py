"""The optimizer's process. It starts without `site`, so no module of the application is within its reach."""

import gc
import marshal
import os
import select
import sys
import warnings
from importlib.util import decode_source

from cellopt.hook.connection import Line
from cellopt.hook.loader import has_functions, set_constants
from cellopt.options import Options, Variant

Request = tuple[bytes | str, str, Variant, int]  # source, path, options, `-O` level
Reply = tuple[bytes | None, list[tuple[str, int, str]]]  # the payload of a cache entry, failures

IDLE_SECONDS = 3


def main(application_path: list[str]) -> None:
    if os.fork():
        os._exit(0)
    os.closerange(3, 65536)  # a pipe of the application must end when the application closes it
    sys.path[-1:] = [folder for folder in application_path if _holds_bytecode_library(folder)]
    gc.disable()  # syntax trees are many small objects, and all of them are garbage once the answer is sent
    line = Line(0)
    try:
        while select.select([line.descriptor], [], [], IDLE_SECONDS)[0]:
            line.send(answer(*line.receive()))
            gc.collect(0)
    except ConnectionError:
        pass  # the application has ended
    os._exit(0)


def answer(source: bytes | str, path: str, variant: Variant, level: int) -> Reply:
    """Optimize in this process. There is no payload for a source that does not compile, or if the optimizer fails.

    A payload is marshalled: a blueprint, rewrites by pass, and whether a program can tell cached code from fresh.
    """
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            plain = compile(source, path, "exec", dont_inherit=True, optimize=level)
        text = source if isinstance(source, str) else decode_source(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None, []  # the application compiles it too, and gets Python's own verdict
    compiling_shows = bool(warned or set_constants(plain))
    if not has_functions(plain):
        return marshal.dumps((plain, {}, compiling_shows)), []
    try:
        from cellopt.pipeline import optimize

        with warnings.catch_warnings(action="ignore"):  # the application gives them
            result = optimize(text, plain, Options(frozenset(variant[0]), variant[1]), level)
        counts: dict[str, int] = {}
        for decision in result.decisions:
            if decision.applied:
                counts[decision.rewrite] = counts.get(decision.rewrite, 0) + 1
        failures = [(failure.function, failure.line, failure.error) for failure in result.failures]
        return marshal.dumps((result.blueprint, counts, compiling_shows)), failures
    except Exception:
        import traceback

        return None, [("<module>", 1, traceback.format_exc())]


def _holds_bytecode_library(folder: str) -> bool:
    """Told by its metadata, since the application may have a `bytecode.py` of its own."""
    try:
        return any(name.startswith("bytecode-") and name.endswith("-info") for name in os.listdir(folder))
    except OSError:
        return False
