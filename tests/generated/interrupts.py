"""Item 9 of the contract: an error from a signal handler runs every `except`, `finally` and `with` that is open.

Plain and optimized code check for signals at different places, so their runs are not compared step by step. Instead a
program says when it opens and closes a block, and a run must close what it opened. CPython skips a handler itself at
some jumps, so a block counts only if no arrival in the plain program skips it.
"""

import _thread
import dis
import itertools
import signal

from tests.generated.frames import is_in_program
from tests.generated.world import MOST_EVENTS, World

SIGNAL = int(signal.SIGUSR1)
BACKWARD_JUMPS = frozenset(number for name, number in dis.opmap.items() if "JUMP_BACKWARD" in name)
MOST_JUMPS = 8  # to try in one program
LOST = "the error itself"


class Interrupt(KeyboardInterrupt):
    pass


class Trip:
    """`Trip()[number]` makes a signal pending. After a call, unlike a subscript, the interpreter would handle it."""

    __getitem__ = staticmethod(_thread.interrupt_main)


class Run:
    """Keeps a signal pending, so that its handler is called at each check, and raises at one of the program's."""

    def __init__(self, code, arrival=None):
        self.arrival, self.checks, self.is_pending = arrival, 0, True
        self.jumps = {}  # for each backward jump and set of open blocks, its first check
        self.world = World()
        self.world.undo.callback(signal.signal, SIGNAL, signal.signal(SIGNAL, self.handle))
        self.world.undo.callback(setattr, self, "is_pending", False)
        Trip()[SIGNAL]
        self.world.run(code)

    def handle(self, _, frame):
        if not self.is_pending:
            return
        if is_in_program(frame):
            self.checks += 1
            if self.checks == self.arrival:
                raise Interrupt
            if self.arrival is None and frame.f_code.co_code[frame.f_lasti] in BACKWARD_JUMPS:
                if blocks := self.open_blocks():
                    self.jumps.setdefault((frame.f_code, frame.f_lasti, blocks), self.checks)
        Trip()[SIGNAL]

    def open_blocks(self):
        return frozenset(self.world.opened - self.world.closed)

    def skipped(self):
        # Calls check for signals less often once they are specialised, so a later run may end before its arrival.
        if self.world.events > MOST_EVENTS or self.checks < self.arrival:
            return frozenset()
        is_lost = not any(line.startswith(Interrupt.__name__) for line in self.world.log)
        return self.open_blocks() | ({LOST} if is_lost else set())


def breaches(plain, code):
    """(kind, detail) for the first jump of `code` at which an interrupt skips what it never skips in `plain`."""
    also_in_plain = set()
    plain_arrivals = None
    for (jumping, offset, _), arrival in itertools.islice(Run(code).jumps.items(), MOST_JUMPS):
        skipped = Run(code, arrival).skipped()
        while skipped - also_in_plain:
            plain_arrivals = plain_arrivals or iter(range(1, Run(plain).checks + 1))
            if (plain_arrival := next(plain_arrivals, None)) is None:
                missed = sorted(skipped - also_in_plain, key=str)
                kind = "interrupt is lost" if missed == [LOST] else "interrupt skips a handler"
                yield kind, f"at offset {offset} of {jumping.co_qualname}, it skips {missed}"
                return
            also_in_plain |= Run(plain, plain_arrival).skipped()
