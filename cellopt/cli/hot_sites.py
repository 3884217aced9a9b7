"""Joins the counts of a run with the optimizer's decisions."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cellopt.cli import Mistake, batch, sources
from cellopt.cli.sites import Record, column_of, records_of
from cellopt.hook.settings import Settings, parse_flags

# Rough costs, in calls of an empty function. They rank sites and choose what to time, and are in no figure.
CREATION_COST, ACCESS_COST = 4, 1 / 3
NOTABLE_SHARE = 0.001  # of all that was counted; an installed module with less is not analysed

Counts = dict[str, Any]  # a record of `cellopt.cli.counter`
CountsByPlace = list[tuple[tuple[int, int], int]]  # sorted by line and column


class Site(NamedTuple):
    file: str
    line: int
    column: int
    function: str
    kind: str
    created: int
    calls: int
    resumes: int
    handled: bool
    package: str | None  # the installed module that `--packages` must name for it to be handled
    rewrites: list[str]
    reason: str

    @property
    def cost(self) -> int:
        return CREATION_COST * self.created + self.calls + self.resumes


class File(NamedTuple):
    """One that ran."""

    path: Path
    module: str
    left_out: str  # why the settings do not choose it; empty if they do
    is_rewritten: bool  # if it is chosen
    cost: float  # of all that was counted in it
    sites: list[Site]


def files_of(counts: Counts, settings: Settings, target: list[str]) -> list[File]:
    functions: dict[str, list[Counts]] = {name: [] for name in counts["files"]}
    for function in counts["functions"]:
        if function["calls"] or function["is_nested"]:
            functions[function["file"]].append(function)
    script = Path(os.path.abspath(target[0]))
    files = [_unanalysed(Path(name), tally, settings, script) for name, tally in counts["files"].items()]
    notable, widest = NOTABLE_SHARE * sum(file.cost for file in files), with_packages(settings, ["*"])
    worth_analysing = [
        file.path
        for file in files
        if not file.left_out or (file.module and file.cost >= notable and widest.selects(file.module, str(file.path)))
    ]
    analysed = batch.for_each_file(partial(_analyse, settings=settings), worth_analysing, "Analysing")
    return [
        _with_sites(file, functions[name], tally, *analysed.get(file.path, ([], [])))
        for file, (name, tally) in zip(files, counts["files"].items(), strict=True)
    ]


def with_packages(settings: Settings, names: list[str]) -> Settings:
    return Settings(**parse_flags([*settings.flags(), *(f"--packages={name}" for name in names)])[0])


def _unanalysed(path: Path, tally: Counts, settings: Settings, script: Path) -> File:
    cost = tally["frames"] + CREATION_COST * tally["created"] + ACCESS_COST * tally["accesses"]
    if not path.is_absolute() or not os.path.isfile(path):
        return File(path, "", "it has no source file to explain", False, cost, [])
    if path != script and path.suffix != ".py":  # a template, say, that was compiled to Python
        return File(path, "", "its file is not Python source", False, cost, [])
    module = "__main__" if path == script else tally["module"] or sources.module_name(path)
    return File(path, module, settings.why_left_out(module, str(path)) or "", False, cost, [])


def _analyse(path: Path, settings: Settings) -> tuple[list[Record], list[str]]:
    """A file's decisions and its lines."""
    try:
        return records_of(path, settings.options), batch.compile_file(path)[0].split("\n")
    except Mistake:  # it has changed since it ran
        return [], []


def _with_sites(file: File, functions: list[Counts], tally: Counts, records: list[Record], lines: list[str]) -> File:
    at: dict[tuple[int, int], list[Record]] = {}
    for record in records:
        at.setdefault((record.line, record.column), []).append(record)
    whole = {record.function: record for record in records if record.leaves_function_plain}
    sites = []
    for function in functions:
        name, place = function["function"], (function["line"], column_of(lines, function["line"], function["offset"]))
        decided = [record for record in at.get(place, []) if record.kind not in ("function", "call")]
        if function["is_nested"] or name.endswith("<genexpr>") or decided:
            at[place] = [record for record in at.get(place, []) if record not in decided]
            if not decided and (owner := whole.get(name.partition(".<locals>")[0])):
                decided = [owner]
            kind = _kind(function)
            numbers = function["created"] if kind != "entry" else 0, function["calls"], function["resumes"]
            sites.append(_site(file, place, name, kind, numbers, decided))
    sites += _other_sites(file, at, tally, lines)
    return file._replace(sites=sites, is_rewritten=any(record.applied for record in records))


def _other_sites(
    file: File, at: dict[tuple[int, int], list[Record]], tally: Counts, lines: list[str]
) -> Iterator[Site]:
    """Rewritten calls and loops make no function, so they are counted by the instructions at their place."""
    calls, accesses = (
        sorted(((line, column_of(lines, line, offset)), hits) for (line, offset), hits in tally[kind].items())
        for kind in ("call", "access")
    )
    for place, records in at.items():
        if applied := [record for record in records if record.applied and record.kind in ("call", "loop")]:
            hits = _first_from(place, calls) if applied[0].kind == "call" else _turns(place, accesses, lines)
            if hits:
                yield _site(file, place, applied[0].function, applied[0].kind, (0, hits, 0), applied)


def _first_from(place: tuple[int, int], counts: CountsByPlace) -> int:
    """The count at `place`, or the next after it: a method call over several lines stands at the method's name."""
    index = bisect_left(counts, (place, 0))
    return counts[index][1] if index < len(counts) else 0


def _turns(place: tuple[int, int], accesses: CountsByPlace, lines: list[str]) -> int:
    """A loop statement turns as often as its first variable is used, `x` in `for x in xs`."""
    line = place[0]
    if re.match(r"\s*(for|while)\b", lines[line - 1]):
        return _first_from(place, accesses)
    # Otherwise the loop is a comprehension or a generator expression somewhere on the line.
    start, end = (bisect_left(accesses, ((each, 0), 0)) for each in (line, line + 1))
    return max((hits for _, hits in accesses[start:end]), default=0)


def _kind(function: Counts) -> str:
    name = function["function"]
    if name.endswith("comp>"):
        return "comprehension"
    if function["is_generator"] and (function["is_nested"] or name.endswith("<genexpr>")):
        return "generator"
    return "closure" if function["is_nested"] or name.endswith("<lambda>") else "entry"


def _site(
    file: File, place: tuple[int, int], name: str, kind: str, numbers: tuple[int, int, int], decided: list[Record]
) -> Site:
    applied = [record for record in decided if record.applied]
    reasons = "; ".join(dict.fromkeys(record.reason for record in decided))
    return Site(
        sources.shown(file.path),
        *place,
        name,
        kind,
        *numbers,
        handled=bool(applied) and not file.left_out,
        package=file.module if applied and file.left_out else None,
        rewrites=[record.rewrite for record in applied],
        reason=reasons or file.left_out or "no pass applies to it",
    )
