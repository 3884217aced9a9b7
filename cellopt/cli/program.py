"""The user's program, for the commands that start it in another process."""

import argparse
import os
import sys
import zipfile
from pathlib import Path

from cellopt.cli import Mistake
from cellopt.cli.batch import compile_file, compile_source
from cellopt.cli.sources import find_module

PYTHON = [sys.executable, *["-O"] * sys.flags.optimize]


def check(program: list[str]) -> None:
    """Name what would keep the program from starting."""
    first = program[0]
    if first == "-c":
        compile_source(program[1].lstrip(), "-c")
    elif first == "-m":
        if not (spec := find_module(program[1])):
            raise Mistake(f"{program[1]}: no such module")
        if spec.origin and spec.origin.endswith(".py"):
            compile_file(Path(spec.origin))
    elif os.path.isdir(first):
        compile_file(Path(first, "__main__.py"))
    elif not os.path.exists(first) and not first.endswith(".py") and find_module(first):
        raise Mistake(f"{first}: no such file; for the module, write -m {first}")
    elif not (first.endswith(".pyc") and os.path.exists(first)) and not zipfile.is_zipfile(first):
        compile_file(Path(first))


def describe_status(status: int) -> str:
    return f"status {status}" if status >= 0 else f"signal {-status}"


def at_least(least: int, text: str) -> int:
    """For an option's `type`."""
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least {least}, not {text!r}")
    return int(text)
