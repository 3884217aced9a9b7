"""The runs that `cellopt profile` makes of a program: first one that counts, and then some that are timed."""

import marshal
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from cellopt.cli import Mistake, program

COUNTER = "import sys; from cellopt.cli.counter import main; main(*sys.argv[1:])"
PACE = "import sys; from cellopt.cli.pace import main; main(*sys.argv[1:])"
NOTHING = ["-c", "pass"]


class Unpredictable(Exception):
    """The runs cannot be compared. The message says why."""


class Timing(NamedTuple):
    seconds: float  # of processor time, with that of child processes
    in_children: float
    elapsed: float
    pace: float  # the seconds that the loop of `cellopt.cli.pace` took meanwhile


class Runs:
    """Only the first run shows its output. The later ones get the same input again."""

    def __init__(self, target: list[str], folder: Path) -> None:
        self.target = target
        self.made = 0
        self.status = 0
        self.was_interrupted = False
        self._results, self._input = folder / "results", folder / "input"
        self._is_typed = not sys.stdin or sys.stdin.isatty()
        self._input_start = os.lseek(0, 0, os.SEEK_CUR) if not self._is_typed and sys.stdin.seekable() else None
        self._environment = {"PYTHONHASHSEED": "1", **os.environ}  # sets are in the same order in every run
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or compiling would be timed

    def count(self, keep_stdout_clear: bool) -> dict[str, Any]:
        """What `cellopt.cli.counter` found."""
        # Ctrl-C is for the program, and what it did until then is still worth a report.
        previous = signal.signal(signal.SIGINT, lambda *_: setattr(self, "was_interrupted", True))
        command = [*program.PYTHON, "-c", COUNTER, str(self._results), *self.target]
        stdin = None if self._is_typed or self._input_start is not None else subprocess.PIPE
        stdout = sys.stderr if keep_stdout_clear else None
        process = subprocess.Popen(command, bufsize=0, stdin=stdin, stdout=stdout, env=self._environment)
        if process.stdin:
            copy = self._input.open("wb", buffering=0)
            threading.Thread(target=_pass_input_on, args=(process.stdin, copy), daemon=True).start()
        self.status, self.made = process.wait(), 1
        signal.signal(signal.SIGINT, previous)
        if not self._results.exists():
            ending = program.describe_status(self.status)
            raise Mistake(f"the program ended ({ending}) without running its exit handlers, so there are no counts")
        return marshal.loads(self._results.read_bytes())

    def time(self, flags: list[str] | None) -> Timing:
        """Run the program with these options of `cellopt run`, or plain for None."""
        if self.was_interrupted:
            raise Unpredictable("it needs a program that ends by itself")
        if not hasattr(signal, "setitimer"):
            raise Unpredictable("this system has no timer for processor time; `cellopt bench` compares elapsed time")
        self._results.unlink()
        start = time.perf_counter()
        status, seconds = self._run(self._paced(*flags or (), *self.target), is_plain=flags is None)
        self.made += 1
        if status != self.status or not self._results.exists():
            first, later = program.describe_status(self.status), program.describe_status(status)
            advice = "; if it reads the terminal, give its input in a file or a pipe" if self._is_typed else ""
            side = "plain" if flags is None else "optimized"
            raise Unpredictable(f"the program ended with {first}, and then, run again {side}, with {later}{advice}")
        loops, in_children = marshal.loads(self._results.read_bytes())
        # The work done in each moment is inversely as the loop's time, so this mean is the one that adds up.
        return Timing(seconds, in_children, time.perf_counter() - start, statistics.harmonic_mean(loops))

    def time_starts(self) -> tuple[float, float]:
        """What to add to a timed run's seconds to have those of `python`, and those of `cellopt run`."""
        commands = self._paced(*NOTHING), NOTHING, ["-m", "cellopt", "run", *NOTHING]
        turns = [[self._run(command, is_plain=False)[1] for command in commands] for _ in range(4)]
        paced, python, cellopt = map(min, zip(*turns, strict=True))
        return python - paced, max(python, cellopt) - paced

    def _paced(self, *arguments: str) -> list[str]:
        return ["-c", PACE, str(self._results), *arguments]

    def _run(self, arguments: list[str], is_plain: bool) -> tuple[int, float]:
        """The exit status and the processor time."""
        environment = self._environment | ({"CELLOPT": "0"} if is_plain else {})
        with self._input_again() as stdin:
            before, quiet = _children_seconds(), subprocess.DEVNULL
            command = [*program.PYTHON, *arguments]
            status = subprocess.call(command, stdin=stdin, stdout=quiet, stderr=quiet, env=environment)
        return status, _children_seconds() - before

    def _input_again(self) -> IO[bytes]:
        if self._is_typed:  # reading this fails, where an empty input would pass for a quick run
            return open(os.devnull, "wb")
        if self._input_start is None:
            return self._input.open("rb")
        os.lseek(0, self._input_start, os.SEEK_SET)
        return open(0, "rb", closefd=False)


def _children_seconds() -> float:
    import resource  # only where there is a timer

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _pass_input_on(pipe: IO[bytes], copy: IO[bytes]) -> None:
    """Reading it all first would wait for ever on a pipe that stays open, even if the program never reads it."""
    with suppress(OSError), pipe, copy:
        while chunk := os.read(0, 2**16):
            copy.write(chunk)
            while chunk:
                chunk = chunk[pipe.write(chunk) :]
