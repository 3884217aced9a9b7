"""Every command line except a well-formed `run`, which `cellopt.__main__` starts without argparse."""

import argparse
from typing import NoReturn

from cellopt import __version__
from cellopt.hook import runner
from cellopt.hook.settings import FLAGS


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add the options of `run`. Each is stored under the name of its parameter of `Settings`."""
    for flag, (parameter, value, description) in FLAGS.items():
        if value:
            parser.add_argument(flag, dest=parameter, metavar=value, action="append", default=[], help=description)
        else:
            parser.add_argument(flag, dest=parameter, action="store_true", help=description)


def main(argv: list[str]) -> int:
    parser = Parser(prog="cellopt", description="Make closures, generator expressions and *args unpacking cheap.")
    parser.add_argument("--version", action="version", version=f"cellopt {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    run = commands.add_parser(
        "run",
        help="run a program, optimized",
        usage="%(prog)s [options] (app.py | folder | zip | -m module | -c code) [args ...]",
        description="Run a program as `python` would, with it, its imports and its child processes optimized.",
        allow_abbrev=False,
    )
    add_settings(run)
    parser.parse_known_args(argv)
    try:
        settings, target = runner.parse(argv[1:])
    except ValueError as error:
        run.error(str(error))
    runner.run(settings, target)
    return 0
