"""Makes the payload of one cache entry."""

import marshal
import warnings
from importlib.util import decode_source

from cellopt.hook.loader import has_functions
from cellopt.hook.sets import set_constants
from cellopt.options import Options, Variant

Request = tuple[bytes | str, str, Variant, int]  # source, path, options, `-O` level
Reply = tuple[bytes | None, list[tuple[str, int, str]]]  # the payload of a cache entry, failures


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
