"""The optimizer's decisions about one file, as users see them."""

import dis
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from cellopt.cli import batch
from cellopt.cli.sources import shown
from cellopt.decisions import Decision
from cellopt.options import Options

NOT_REPEATED = "it is made at the top level, and not in a hot loop that could be rewritten"
IN_CLASS = "it is made in the body of a class, which runs only once"


class Record(NamedTuple):
    file: str
    line: int
    column: int  # counts characters from 1, as editors do
    function: str
    kind: str
    rewrite: str
    applied: bool
    reason: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def leaves_function_plain(self) -> bool:
        return self.kind == "function"


def column_of(lines: list[str], line: int, offset: int) -> int:
    """`offset` counts UTF-8 bytes from 0."""
    text = lines[line - 1] if 0 < line <= len(lines) else ""
    return offset + 1 if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")) + 1


def records_of(path: Path, options: Options) -> list[Record]:
    source, plain = batch.compile_file(path)
    result = batch.optimize(source, plain, options)
    decided = {(each.line, each.column) for each in result.decisions if each.kind == "generator"}
    decisions = [*result.decisions, *(each for each in _outside_functions(plain) if each[:2] not in decided)]
    for function, line, error in result.failures:
        reason = f"a pass failed, which is a bug in cellopt: {error.strip().splitlines()[-1]}"
        decisions.append(Decision(line, 0, function, "function", "all", False, reason))
    # A top-level statement that stays as written is tried again in parts, which repeats its decisions.
    return list(_records([*dict.fromkeys(decisions)], shown(path), source.split("\n")))


def _outside_functions(code: CodeType) -> Iterator[Decision]:
    """The generator expressions of a module or a class, as if the optimizer had looked at none of them."""
    held = [constant for constant in code.co_consts if type(constant) is CodeType]
    for inner in held:
        if not inner.co_flags & inspect.CO_OPTIMIZED:
            yield from _outside_functions(inner)
    if any(inner.co_name == "<genexpr>" for inner in held):
        steps = (step for step in dis.get_instructions(code) if getattr(step.argval, "co_name", "") == "<genexpr>")
        for line, offset in {(at.lineno or 1, at.col_offset or 0) for step in steps if (at := step.positions)}:
            reason = NOT_REPEATED if code.co_name == "<module>" else IN_CLASS
            yield Decision(line, offset, code.co_qualname, "generator", "fuse", False, reason)


def _records(decisions: list[Decision], file: str, lines: list[str]) -> Iterable[Record]:
    for line, offset, *rest in sorted(decisions, key=lambda each: (each.line, each.column, not each.applied)):
        yield Record(file, line, column_of(lines, line, offset), *rest)  # type: ignore[arg-type]
