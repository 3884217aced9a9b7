"""The hook's one door to the pipeline. Unlike the rest of the hook it may import anything, as it is itself borrowed."""

import sys
import tokenize
from collections import Counter
from types import CodeType
from typing import Any, NamedTuple

from cellopt import pipeline
from cellopt.options import SHELL, Options


class Outcome(NamedTuple):
    code: Any
    top_level: CodeType | None
    counts: dict[str, int]  # rewrites by pass
    failures: list[tuple[str, int, str]]
    ran_out_of_stack: bool


def optimize(source: bytes | str, plain: CodeType, options: Options, runner: str) -> Outcome:
    result = pipeline.optimize(decode(source), plain, options, sys.flags.optimize, False, runner)
    # As constants of one code object, a cell's statements are loaded together and keep sharing their functions.
    statements = (result.code, *(code for pair in result.statements for code in pair))
    return Outcome(
        result.code,
        compile("", plain.co_filename, "exec").replace(co_consts=statements) if runner == SHELL else result.top_level,
        dict(Counter(decision.rewrite for decision in result.decisions if decision.applied)),
        [(failure.function, failure.line, failure.error) for failure in result.failures],
        any(decision.reason == pipeline.OUT_OF_STACK for decision in result.decisions),
    )


def decode(source: bytes | str) -> str:
    """The text of a source that compiles, with `\\n` for every line end.

    `importlib.util.decode_source` refuses some of those: a coding line that is not UTF-8, or that ends in a bare CR.
    """
    if isinstance(source, str):
        return source.replace("\r\n", "\n").replace("\r", "\n")
    source = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = (line.decode(errors="replace").encode() + b"\n" for line in source.split(b"\n", 2)[:2])
    # The compiler does not decode comments, so they may hold any bytes.
    return source.decode(tokenize.detect_encoding(lines.__next__)[0], errors="replace")
