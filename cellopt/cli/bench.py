"""Time a program with and without cellopt, in alternating processes, with a warm cache.

It fails if the output or the exit status differ. The program runs many times, so mind its side effects.
Standard input is replayed for each run if it is a file, and is otherwise empty.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import pyperf
from pyperf._utils import is_significant, tdist95conf_level  # the t-test behind `pyperf compare_to`

from cellopt.cli import Mistake, program
from cellopt.cli.output import err, out, with_progress
from cellopt.wording import counted

SHORT_SECONDS = 0.2  # below this, starting Python is a good part of the time


class Run(NamedTuple):
    seconds: float
    status: int
    stdout: bytes
    stderr: bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs = partial(program.at_least, 2)
    parser.add_argument("--runs", metavar="N", type=runs, default=10, help="timed runs each way (default: 10)")
    parser.add_argument(
        "--ignore-output", action="store_true", help="compare only the exit status, for output that always varies"
    )


def main(arguments: argparse.Namespace) -> int:
    program.check(arguments.program)
    commands = {
        "plain": [*program.PYTHON, *arguments.program],
        "cellopt": [*program.PYTHON, "-m", "cellopt", "run", *arguments.settings.flags(), *arguments.program],
    }
    stdin = sys.stdin.buffer.read() if sys.stdin and sys.stdin.seekable() and not sys.stdin.isatty() else b""
    seconds: dict[str, list[float]] = {side: [] for side in commands}
    turns = range(-2, arguments.runs)  # the first two fill the caches, and then use them
    for turn in with_progress(turns, len(turns), "Timing"):
        start = partial(_run, stdin=stdin, seed=turn + 3)
        runs = {side: start(commands[side]) for side in sorted(commands, reverse=turn % 2 == 0)}
        if turn == turns[0]:
            continue  # only a first run gives compile-time warnings
        if difference := _difference(runs["plain"], runs["cellopt"], arguments.ignore_output):
            if own := _difference(runs["plain"], start(commands["plain"]), arguments.ignore_output):
                advice = "" if own.startswith("exit") else "; --ignore-output compares only the exit status"
                raise Mistake(f"two plain runs differ from each other in {own}{advice}")
            err.print(f"cellopt bench: the plain and the optimized run differ in {difference}")
            return 1
        if turn >= 0:
            for side, run in runs.items():
                seconds[side].append(run.seconds)
    if status := runs["plain"].status:
        last_words = b"".join(runs["plain"].stderr.splitlines()[-1:]).decode(errors="replace")
        err.print(f"The program ended with {program.describe_status(status)} both ways. {last_words}".rstrip())
    compared = "exit status" if arguments.ignore_output else "output and exit status"
    out.print(f"Same {compared} in {counted(arguments.runs, 'run')} each way.")
    for side, values in seconds.items():
        timing = pyperf.Benchmark([pyperf.Run(values, metadata={"name": side}, collect_metadata=False)])
        out.print("{:8} {} +- {}".format(side, *timing.format_values((timing.mean(), timing.stdev()))))
    out.print(verdict(seconds["plain"], seconds["cellopt"]), style="bold")
    if statistics.mean(seconds["plain"]) < SHORT_SECONDS:
        out.print("The program is so short that this mostly times start-up; give it more work.")
    return 0


def verdict(plain: list[float], optimized: list[float]) -> str:
    if not is_significant(plain, optimized)[0]:
        return "The difference is not significant."
    fast, slow = sorted((plain, optimized), key=statistics.mean)
    ratio = statistics.mean(slow) / statistics.mean(fast)
    relative_variance = sum(statistics.variance(side) / statistics.mean(side) ** 2 for side in (fast, slow))
    spread = ratio * tdist95conf_level(2 * len(plain) - 2) * (relative_variance / len(plain)) ** 0.5
    return f"With cellopt: {ratio:.2f}x +- {spread:.2f} {'faster' if fast is optimized else 'slower'} (95% confidence)."


def _run(command: list[str], stdin: bytes, seed: int) -> Run:
    environment = {"PYTHONHASHSEED": str(seed), **os.environ}  # sets are in the same order within a turn
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.perf_counter()
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True)
    return Run(time.perf_counter() - started, done.returncode, done.stdout, done.stderr)


def _difference(first: Run, second: Run, ignore_output: bool) -> str:
    if first.status != second.status:
        return f"exit status: {first.status}, then {second.status}"
    streams = {"standard output": (first.stdout, second.stdout), "standard error": (first.stderr, second.stderr)}
    for name, texts in () if ignore_output else streams.items():
        for number, lines in enumerate(zip_longest(*(text.splitlines(True) for text in texts), fillvalue=b""), 1):
            if lines[0] != lines[1]:
                start = max(len(os.path.commonprefix(lines)) - 40, 0)
                one, other = (line[start : start + 80].decode(errors="replace") for line in lines)
                return f"line {number} of {name}: {one!r}, then {other!r}"
    return ""
