"""The optimizer's decisions about one file, as users see them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cellopt.cli import batch
from cellopt.cli.sources import shown
from cellopt.decisions import Decision
from cellopt.options import Options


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


def column_of(lines: list[str], line: int, offset: int) -> int:
    """`offset` counts UTF-8 bytes from 0."""
    text = lines[line - 1] if 0 < line <= len(lines) else ""
    return offset + 1 if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")) + 1


def records_of(path: Path, options: Options) -> list[Record]:
    source, plain = batch.compile_file(path)
    result = batch.optimize(source, plain, options)
    decisions = list(result.decisions)
    for function, line, error in result.failures:
        reason = f"a pass failed, which is a bug in cellopt: {error.strip().splitlines()[-1]}"
        decisions.append(Decision(line, 0, function, "function", "all", False, reason))
    return list(_records(decisions, shown(path), source.split("\n")))


def _records(decisions: list[Decision], file: str, lines: list[str]) -> Iterable[Record]:
    for line, offset, *rest in sorted(decisions, key=lambda each: (each.line, each.column, not each.applied)):
        yield Record(file, line, column_of(lines, line, offset), *rest)  # type: ignore[arg-type]
