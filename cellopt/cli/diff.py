"""Show each rewritten function as a unified diff. The code is never run.

The old side is your source. The new side is shortened for reading, and is not meant to be run: guards are abridged,
and long fallbacks and the release of temporaries are left out.
"""

import argparse
import difflib
import dis
import io
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType

from cellopt.analysis.module import Module
from cellopt.cli import batch, sources
from cellopt.cli.as_written import both_sides
from cellopt.cli.output import err, print_verbatim
from cellopt.ir.readable import readable
from cellopt.options import Options
from cellopt.pipeline import Result
from cellopt.signatures.stage import resign
from cellopt.wording import counted

STYLES = {"+": "green", "-": "red", "@": "cyan"}
ADDRESS = re.compile(r'(<code object \S+) at 0x[0-9a-fA-F]+, file ".*", (line \d+>)')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    parser.add_argument("--dis", action="store_true", help="show the bytecode before and after instead")
    parser.add_argument("--function", metavar="NAME", help="show only this function, method or class")


def main(arguments: argparse.Namespace) -> int:
    files = sources.named_sources(arguments.paths, arguments.settings)
    work = partial(_diff, options=arguments.settings.options, as_bytecode=arguments.dis, only=arguments.function)
    outcomes = batch.for_each_file(work, files, "Rewriting")
    for lines in filter(None, outcomes.values()):
        styled = ((line, "bold" if index < 2 else STYLES.get(line[:1], "")) for index, line in enumerate(lines))
        print_verbatim(styled)
    if outcomes and not any(outcomes.values()):
        subject = f"No function named {arguments.function}" if arguments.function else "Nothing"
        err.print(f"{subject} is rewritten in {counted(len(outcomes), 'file')}; `cellopt explain` says why.")
    return int(len(outcomes) < len(files))


def _diff(path: Path, options: Options, as_bytecode: bool, only: str | None) -> list[str]:
    source, plain = batch.compile_file(path)
    result = batch.optimize(source, plain, options, keep_trees=True)
    changes = {(change.line, change.column): change for change in result.changes if not change.statement}
    resigned = [decision.line for decision in result.decisions if decision.rewrite == "signatures" and decision.applied]
    if not changes and not resigned and not result.top_level:
        return []
    # New signatures are given first, so `before` has them already, and they alone make no `Change`.
    module = Module(source, plain)
    edited = resign(module, sys.flags.optimize)[0] if resigned else module
    functions = {(function.line, function.column): function for function in edited.functions}
    source_lines = source.split("\n")
    lines: list[str] = []
    for written in module.functions:
        name, place = written.code.co_qualname, (written.line, written.column)
        change, function = changes.get(place), functions[place]
        if not change and not any(written.line <= line <= written.end_line for line in resigned):
            continue
        if only and f".{only}." not in f".{name}.":
            continue
        if as_bytecode:
            before, after = _listing(written.code), _listing(change.code if change else function.code)
            lines += [f"@@ {name}: plain @@", *(f"-{line}" for line in before)]
            lines += [f"@@ {name}: optimized @@", *(f"+{line}" for line in after)]
        else:
            new = readable(change and change.tree or function.node, function.scope)
            lines += _hunks(*both_sides(source_lines, written.node, new), name)
    if only in (None, "<module>"):
        lines += _top_level(result, plain, source_lines, as_bytecode)
    name = sources.shown(path)
    return [f"--- {name}", f"+++ {name} (optimized)", *lines] if lines else []


def _top_level(result: Result, plain: CodeType, source_lines: list[str], as_bytecode: bool) -> Iterator[str]:
    if as_bytecode and result.top_level:
        yield from ["@@ <module>: plain @@", *(f"-{line}" for line in _listing(plain, depth=0))]
        yield from ["@@ <module>: optimized @@", *(f"+{line}" for line in _listing(result.top_level, depth=0))]
    if as_bytecode:
        return
    hunks: dict[int, list[str]] = {}
    for line, column, _, kind, *_, reason in result.decisions:
        if kind == "loop":  # only its instructions change
            written = source_lines[line - 1]
            hunks[line] = [*_hunks([written], [f"{written[:column]}# {reason}", written], line, "<module>")]
    for change in result.changes:
        if change.tree and (statement := change.statement):
            _, *body = readable(change.tree, statement.scope).split("\n")  # it was rewritten as a function
            new = "\n".join(line.removeprefix("    ") for line in body if not line.startswith("    global "))
            for line in range(statement.line, statement.end_line + 1):
                hunks.pop(line, None)
            hunks[statement.line] = [*_hunks(*both_sides(source_lines, statement.written, new), "<module>")]
    yield from (text for line in sorted(hunks) for text in hunks[line])


def _hunks(before: list[str], after: list[str], first_line: int, function: str) -> Iterator[str]:
    for line in list(difflib.unified_diff(before, after, lineterm=""))[2:]:
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + first_line - 1), line) + f" {function}"
        yield line


def _listing(code: CodeType, depth: int | None = None) -> list[str]:
    text = io.StringIO()
    dis.dis(code, file=text, depth=depth)
    return ADDRESS.sub(r"\1, \2", text.getvalue()).splitlines()
