"""A timed process of `cellopt profile`: runs a program, and notes all along how fast the machine is.

A shared or throttled processor changes speed by a third from one second to the next, which would drown the difference
between two runs. So a small fixed loop is timed every few milliseconds, and runs are compared in units of that loop.
This module imports little, since what it loads the program would not have to.
"""

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import atexit
import marshal
import os
from time import perf_counter

from cellopt.hook import runner
from cellopt.hook.unpatched import BUILTINS

__builtins__ = BUILTINS

INTERVAL = 0.004  # seconds of processor time
TURNS = range(150)


def _step(table: dict[int, tuple[int, int]], number: int) -> int:
    table[number & 7] = pair = number, number * 3
    return len(pair) + pair[1]


def _loop() -> None:
    table: dict[int, tuple[int, int]] = {}
    for number in TURNS:
        if _step(table, number) & 1:
            _step(table, -number)


def main(destination: str, *argv: str) -> None:
    """`argv` is as for `cellopt run`. Writes the seconds that each timed loop took, and those of child processes."""
    process, loops = os.getpid(), []

    def time_loop(*_: object) -> None:
        try:
            _loop()  # brings it back into the processor's caches
            start = perf_counter()
            _loop()
            loops.append(perf_counter() - start)
        except RecursionError:  # the program is at its limit
            pass

    @atexit.register
    def save() -> None:
        _signal.setitimer(_signal.ITIMER_PROF, 0)
        if os.getpid() == process:
            time_loop()
            with open(destination, "wb") as file:
                marshal.dump((loops, sum(os.times()[2:4])), file)

    for _ in range(5):
        time_loop()
    _signal.signal(_signal.SIGPROF, time_loop)
    _signal.setitimer(_signal.ITIMER_PROF, INTERVAL, INTERVAL)
    given, target = runner.parse(list(argv))
    runner.run(runner.settings_for(given, target), target)
