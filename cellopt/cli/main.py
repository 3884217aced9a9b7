"""Every command line except a well-formed `run`, which `cellopt.__main__` starts without argparse."""

import argparse
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

from cellopt.cli import Mistake
from cellopt.hook import SUPPORTED, VERSION, places, project, runner
from cellopt.hook.settings import FLAGS
from cellopt.options import PASSES

# Each but `run` is a module here, with `add_arguments(parser)`, `main(arguments)`, and its help as the docstring.
COMMANDS = {
    "run": "run a program, optimized",
    "explain": "list what is rewritten, and why the rest is not",
    "diff": "show the rewritten functions as a diff",
    "profile": "say what a program will gain, and with which packages",
    "bench": "time a program with and without cellopt",
    "build": "fill the cache ahead of time",
    "clean": "remove cellopt's cache files",
}
TAKE_A_PROGRAM = ("run", "profile", "bench")
RUN_HELP = "Run a program as `python` would, with it, its imports and its child processes optimized."


class Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **keywords)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")

    def split_program(self, argv: list[str]) -> tuple[list[str], list[str]]:
        """Our options, and the program with its own. argparse would look for ours among those too."""
        valued = {flag for action in self._actions if action.nargs != 0 for flag in action.option_strings}
        index = 0
        while index < len(argv) and argv[index].startswith("-") and argv[index][:2] not in ("-m", "-c"):
            if argv[index] == "--":
                break
            index += 2 if argv[index] in valued else 1
        return argv[:index], argv[index:]


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add the options of `run`. Each is stored under the name of its parameter of `Settings`."""
    group = parser.add_argument_group("what is optimized, and how")
    for flag, (parameter, value, description) in FLAGS.items():
        if value == "PASS":
            description += f" ({', '.join(PASSES)})"
        if value:
            group.add_argument(flag, dest=parameter, metavar=value, action="append", default=[], help=description)
        else:
            group.add_argument(flag, dest=parameter, action="store_true", help=description)


def main(argv: list[str]) -> int:
    name = _command_name(argv)
    command = None if name == "run" else import_module(f"cellopt.cli.{name}")
    parser = Parser(prog=f"cellopt {name}", description=command.__doc__ if command else RUN_HELP)
    if command:
        command.add_arguments(parser)
    add_settings(parser)
    arguments = _parse(parser, argv[1:], name in TAKE_A_PROGRAM)
    if not command:  # argparse takes a little more than `run` does, such as a value that looks like a negative number
        parser.error(f"cannot read these options: {' '.join(argv[1:])}")
    if not SUPPORTED:
        parser.error("needs CPython 3.11 to 3.15")
    if not places.working_folder():
        parser.error("the working folder has been deleted")
    try:
        return command.main(arguments)
    except Mistake as mistake:
        parser.error(str(mistake))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _command_name(argv: list[str]) -> str:
    listing = "".join(f"  {name:9}{summary}\n" for name, summary in COMMANDS.items())
    parser = Parser(
        prog="cellopt",
        usage="%(prog)s COMMAND [options] ...",
        description=f"Make closures, generator expressions and *args unpacking cheap.\n\ncommands:\n{listing}",
        epilog="`cellopt COMMAND --help` describes one command.",
    )
    parser.add_argument("--version", action="version", version=f"cellopt {VERSION}")
    parser.add_argument("command", nargs="?", help=argparse.SUPPRESS)
    name = parser.parse_args(argv[:1]).command
    if name not in COMMANDS:
        parser.error(f"{f'unknown command {name!r}' if name else 'give a command'}; they are {', '.join(COMMANDS)}")
    return name


def _parse(parser: Parser, argv: list[str], takes_program: bool) -> argparse.Namespace:
    """The command's own arguments, with `given` flags, the `settings` that result and, if it takes one, `program`."""
    if takes_program:
        parser.usage = "%(prog)s [options] (app.py | folder | zip | console script | -m module | -c code) [args ...]"
        argv, program = parser.split_program(argv)
        arguments, unknown = parser.parse_known_args(argv)
    else:
        arguments, unknown = parser.parse_known_intermixed_args(argv)
    if unknown:
        parser.error(f"unknown option {unknown[0]}")
    try:
        arguments.given = {name: value for name, _, _ in FLAGS.values() if (value := getattr(arguments, name))}
        if takes_program:
            arguments.program = runner.parse(program)[1]
            arguments.settings = runner.settings_for(arguments.given, arguments.program)
        else:
            arguments.settings = project.settings_for(arguments.given, [])
    except ValueError as error:
        parser.error(str(error))
    return arguments
