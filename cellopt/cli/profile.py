"""Say what a program will gain, and which installed modules are worth optimizing for it.

The program runs TWO TO FOUR TIMES, so mind its side effects. The first run counts closures, generators and variable
accesses, and is several times slower than usual; --once stops after it. The others are timed: plain, optimized if
that could pay, and with installed modules if those could. They show no output, and get the same standard input,
unless that is a terminal. Caches are written, as by a first run.
"""

import argparse
import shlex
import tempfile
from functools import partial
from pathlib import Path

from rich.text import Text

from cellopt.cli import program, pyproject, sources
from cellopt.cli.hot_sites import Site, files_of
from cellopt.cli.output import err, out, print_json
from cellopt.cli.prediction import CLEAR_GAIN, Prediction, predict
from cellopt.cli.runs import Runs, Unpredictable
from cellopt.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    top = partial(program.at_least, 1)
    parser.add_argument("--top", metavar="N", type=top, default=10, help="how many sites to list (default: 10)")
    parser.add_argument("--json", action="store_true", help="print JSON; the program's output goes to standard error")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--save", action="store_true", help="add the recommended packages to pyproject.toml")
    either.add_argument("--once", action="store_true", help="run the program only once: counts, and no prediction")


def main(arguments: argparse.Namespace) -> int:
    program.check(arguments.program)
    with tempfile.TemporaryDirectory(prefix="cellopt-", ignore_cleanup_errors=True) as folder:
        runs = Runs(arguments.program, Path(folder))
        counts = runs.count(keep_stdout_clear=arguments.json)
        files = files_of(counts, arguments.settings, arguments.program)
        sites = sorted((site for file in files for site in file.sites), key=lambda site: site.cost, reverse=True)
        if not arguments.json:
            _print_counts(sites, arguments.top, counts["accesses"])
        try:
            prediction = None if arguments.once else predict(runs, files, arguments.settings)
        except Unpredictable as obstacle:
            prediction = None
            err.print(f"cellopt profile: no prediction: {obstacle}")
    if arguments.json:
        counted_fields = {"accesses": counts["accesses"], "sites": [site._asdict() for site in sites]}
        print_json({"status": runs.status, "runs": runs.made, **_fields(prediction), **counted_fields})
    elif prediction:
        _print_prediction(prediction, runs.made)
    if arguments.save:
        _save(prediction.packages if prediction else [], arguments)
    if runs.status:
        err.print(f"cellopt profile: the program ended with {program.describe_status(runs.status)}")
    return runs.status if runs.status >= 0 else 128 - runs.status


def _fields(prediction: Prediction | None) -> dict[str, object]:
    return {
        "seconds": prediction and round(prediction.seconds, 4),
        "speedup": prediction and round(prediction.speedup, 2),
        "speedup_with_packages": prediction and round(prediction.speedup_with_packages, 2),
        "packages": prediction.packages if prediction else [],
        "little_to_gain": prediction and prediction.speedup_with_packages < CLEAR_GAIN,
    }


def _save(packages: list[str], arguments: argparse.Namespace) -> None:
    if packages:
        path = pyproject.path_for(arguments.settings, arguments.program)
        pyproject.save(path, packages)
        err.print(f"Saved in {sources.shown(path)}.")
    else:
        err.print("There are no packages to save.")


def _print_counts(sites: list[Site], top: int, accesses: dict[str, int]) -> None:
    if sites:
        # Not a rich table, which would fold a long path so that it can no longer be clicked or searched for.
        out.print(f"{'created':>11} {'calls':>11} {'resumes':>11}  site", style="bold")
    else:
        out.print("No closure or generator expression was created.")
    for site in sites[:top]:
        numbers = f"{site.created:>11,} {site.calls:>11,} {site.resumes:>11,}  "
        out.print(Text.assemble(numbers, (f"{site.file}:{site.line}:{site.column}", "bold"), f" {site.function}"))
        out.print(Text.assemble(" " * len(numbers), _verdict(site), f": {site.reason}"))
    if len(sites) > top:
        out.print(f"... and {counted(len(sites) - top, 'colder site')}; --top lists more.")
    total = sum(accesses.values())
    kinds = ", ".join(f"{count / (total or 1):.1%} {kind}" for kind, count in accesses.items())
    out.print(f"\nVariable accesses: {total:,} ({kinds}).")


def _verdict(site: Site) -> tuple[str, str]:
    """Its text and its style."""
    passes = ", ".join(dict.fromkeys(site.rewrites))
    if site.package:
        return f"only with --packages ({passes})", "cyan"
    return (f"handled ({passes})", "green") if site.handled else ("declined", "yellow")


def _print_prediction(prediction: Prediction, runs: int) -> None:
    out.print(f"The program ran {runs} times. Plain, it takes {prediction.seconds:.2f} s of processor time.")
    if prediction.waited > prediction.seconds:
        out.print(f"It also spent {prediction.waited:.2f} s waiting, which is not in the figures below.")
    if not prediction.packages:
        out.print("No further installed module is worth optimizing.")
    verdict = "" if prediction.speedup >= CLEAR_GAIN else " There is little or nothing to gain."
    out.print(f"Expected speed-up: {prediction.speedup:.2f}x.{'' if prediction.packages else verdict}", style="bold")
    if prediction.packages:
        options = shlex.join(word for name in prediction.packages for word in ("--packages", name))
        out.print(f"With installed modules: {prediction.speedup_with_packages:.2f}x. Run with", style="bold")
        out.print(f"\n{options}\n\nor put this in pyproject.toml, as --save does:\n")
        out.print(pyproject.lines_for(prediction.packages))
