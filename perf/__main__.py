"""Measure cellopt against plain Python. Start with `python -m perf speed --fast`."""

import argparse
import sys
import tempfile
from pathlib import Path

from perf.commands import COMMANDS, SELECTIVE
from perf.sides import BenchmarkError
from perf.timing import FAST, FULL, use_one_core

RESULTS = Path("build/perf")


def chart(options: argparse.Namespace) -> None:
    """Draw the results of an earlier command as an SVG."""
    from perf.chart import draw  # only this command needs matplotlib

    draw(options.results, options.svg)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m perf", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for function in (*COMMANDS, chart):
        name, summary = function.__name__.replace("_", "-"), function.__doc__
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(function=function)
        if function in SELECTIVE:
            command.add_argument("names", nargs="*", metavar="NAME", help="groups or benchmarks to run instead")
        if function is chart:
            command.add_argument("svg", type=Path, help="the file to write")
            command.add_argument("--results", type=Path, default=RESULTS / "speed", help="default: %(default)s")
        else:
            command.add_argument(
                "--fast", dest="effort", action="store_const", const=FAST, default=FULL, help="take fewer values"
            )
            command.add_argument("--out", type=Path, default=RESULTS, help="folder for JSON; default: %(default)s")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    use_one_core()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        try:
            options.function(options)
        except BenchmarkError as error:
            sys.exit(f"perf: {error}")


if __name__ == "__main__":
    main()
