"""Run a program plain, count its closures, generators and variable accesses, and rank the hot sites.

Counting makes the program several times slower. Threads are counted; child processes are not.
"""

import argparse
import marshal
import os
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from cellopt.cli import Mistake, batch, program, sources
from cellopt.cli.output import err, out, print_json
from cellopt.cli.sites import Record, column_of, records_of
from cellopt.hook.settings import Settings
from cellopt.wording import counted

# Rough costs, in variable accesses, each with the instructions around it.
CREATION_COST, FRAME_COST = 12, 3
LITTLE = 0.05
BOOT = "import sys; from cellopt.cli.counter import main; main(*sys.argv[1:])"

Site = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    top = partial(program.at_least, 1)
    parser.add_argument("--top", metavar="N", type=top, default=10, help="how many sites to list (default: 10)")
    parser.add_argument(
        "--json", action="store_true", help="print all counts as JSON; the program's output goes to standard error"
    )


def main(arguments: argparse.Namespace) -> int:
    program.check(arguments.program)
    status, counts = _count(arguments.program, arguments.json)
    sites = sorted(_sites(counts["functions"], arguments.settings, arguments.program), key=_cost, reverse=True)
    accesses = counts["accesses"]
    created = sum(site["created"] for site in sites)
    work = sum(accesses.values()) + FRAME_COST * counts["frames"] + CREATION_COST * created
    share = {
        name: round(sum(_cost(site) for site in sites if site["handled"] == handled) / (work or 1), 4)
        for name, handled in (("handled", True), ("declined", False))
    }
    if arguments.json:
        totals = {"accesses": accesses, "overhead": share, "little_to_gain": share["handled"] < LITTLE}
        print_json({"status": status, **totals, "sites": sites})
    else:
        _print_sites(sites, arguments.top)
        _print_totals(accesses, share)
    if status:
        err.print(f"cellopt profile: the program ended with {program.describe_status(status)}")
    return status if status >= 0 else 128 - status


def _count(target: list[str], keep_stdout_clear: bool) -> tuple[int, dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="cellopt-") as folder:
        destination = Path(folder, "counts")
        # Ctrl-C is for the program, and what it did until then is still worth a report.
        previous = signal.signal(signal.SIGINT, lambda *_: None)
        command = [*program.PYTHON, "-c", BOOT, str(destination), *target]
        status = subprocess.call(command, stdout=sys.stderr if keep_stdout_clear else None)
        signal.signal(signal.SIGINT, previous)
        if not destination.exists():
            ending = program.describe_status(status)
            raise Mistake(f"the program ended ({ending}) without running its exit handlers, so there are no counts")
        return status, marshal.loads(destination.read_bytes())


def _sites(functions: list[dict[str, Any]], settings: Settings, target: list[str]) -> list[Site]:
    by_file: dict[Path, list[dict[str, Any]]] = {}
    for function in functions:
        if function["calls"] or function["is_nested"]:
            by_file.setdefault(Path(os.path.normpath(function["file"])), []).append(function)
    script = Path(os.path.abspath(target[0]))
    judge = partial(_judge, settings=settings, script=script)
    sites = []
    for path, (records, lines, excuse) in batch.for_each_file(judge, list(by_file), "Analysing").items():
        at: dict[tuple[int, int], list[Record]] = {}
        for record in records:
            at.setdefault((record.line, record.column), []).append(record)
        whole = {record.function: record for record in records if record.leaves_function_plain}
        for function in by_file[path]:
            column = column_of(lines, function["line"], function["offset"])
            decided = [
                record for record in at.get((function["line"], column), []) if record.kind not in ("function", "call")
            ]
            if function["is_nested"] or function["function"].endswith("<genexpr>") or decided:
                if not decided and (owner := whole.get(function["function"].partition(".<locals>")[0])):
                    decided = [owner]
                sites.append(_site(function, sources.shown(path), column, decided, excuse))
    return sites


def _judge(path: Path, settings: Settings, script: Path) -> tuple[list[Record], list[str], str]:
    """A file's decisions and lines, or else why it has none."""
    if not path.is_absolute() or not path.is_file():
        return [], [], "it has no source file to explain"
    if not (settings.selects("__main__", str(path)) if path == script else sources.is_selected(path, settings)):
        return [], [], sources.why_left_out(path, settings)
    try:
        return records_of(path, settings.options), batch.compile_file(path)[0].split("\n"), ""
    except Mistake:  # a template, say, that was compiled to Python
        return [], [], "its file is not Python source"


def _site(function: dict[str, Any], file: str, column: int, decided: list[Record], excuse: str) -> Site:
    name = function["function"]
    kind = "closure" if function["is_nested"] else "entry"
    if name.endswith("comp>"):
        kind = "comprehension"
    elif function["is_generator"] and (function["is_nested"] or name.endswith("<genexpr>")):
        kind = "generator"
    applied = [record for record in decided if record.applied]
    return {
        "file": file,
        "line": function["line"],
        "column": column,
        "function": name,
        "kind": kind,
        "created": function["created"] if kind != "entry" else 0,
        "calls": function["calls"],
        "resumes": function["resumes"],
        "handled": bool(applied),
        "rewrites": [record.rewrite for record in applied],
        "reason": "; ".join(dict.fromkeys(record.reason for record in applied or decided))
        or excuse
        or "no pass applies to it",
    }


def _cost(site: Site) -> int:
    return CREATION_COST * site["created"] + FRAME_COST * (site["calls"] + site["resumes"])


def _print_sites(sites: list[Site], top: int) -> None:
    if not sites:
        out.print("No closure or generator expression was created.")
        return
    # Not a rich table, which would fold a long path so that it can no longer be clicked or searched for.
    out.print(f"{'created':>11} {'calls':>11} {'resumes':>11}  site", style="bold")
    for site in sites[:top]:
        numbers = "{created:>11,} {calls:>11,} {resumes:>11,}  ".format_map(site)
        out.print(Text.assemble(numbers, ("{file}:{line}:{column}".format_map(site), "bold"), f" {site['function']}"))
        verdict = (f"handled ({', '.join(site['rewrites'])})", "green") if site["handled"] else ("declined", "yellow")
        out.print(Text.assemble(" " * len(numbers), verdict, f": {site['reason']}"))
    if len(sites) > top:
        out.print(f"... and {counted(len(sites) - top, 'colder site')}; --top lists more.")


def _print_totals(accesses: dict[str, int], share: dict[str, float]) -> None:
    total = sum(accesses.values())
    kinds = ", ".join(f"{count / (total or 1):.1%} {kind}" for kind, count in accesses.items())
    out.print(f"\nVariable accesses: {total:,} ({kinds}).")
    out.print(
        f"Making and entering functions at handled sites is about {share['handled']:.0%} of the interpreter's work; "
        f"at declined sites, {share['declined']:.0%}."
    )
    if share["handled"] >= LITTLE:
        out.print("There is something to gain: measure it with `cellopt bench`.", style="bold")
    elif share["declined"] >= LITTLE:
        out.print("There is little to gain unless the declined sites change.", style="bold")
    else:
        out.print("There is little to gain for this program.", style="bold")
