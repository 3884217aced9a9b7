"""An error from a signal handler runs every `except`, `finally` and `with` that it would have, wherever it arrives."""

import _thread
import contextlib
import operator
import signal
import textwrap
import traceback
from functools import partial

import pytest

from tests.contract.running import both_ways
from tests.generated.interrupts import BACKWARD_JUMPS, SIGNAL, Interrupt, Trip
from tests.oracle import FILENAME
from tests.passes.checks import rows

LOOPS = rows(
    list="list(x * k for x in xs)",
    filtered="sum(1 for x in xs if x > k)",
    two_conditions="sum(1 for x in xs if x > k or x == 1 if x)",
    any="any(x > 9 for x in xs)",
    all="all(x < 9 for x in xs)",
    next="next((x for x in xs if x > 9), None)",
    membership="9 in (x * k for x in xs)",
    two_loops="list(x * y for x in xs if x for y in xs if y > k)",
    max="max(xs, key=lambda x: x % k)",
    filter="list(filter(lambda x: x > k, xs))",
    statement="for y in (x for x in xs if x > k): k = k + 0",
    inlined_while="def drain(n):\n    while n > k: n -= 1\ndrain(5)",
    handler_jumps_to_the_end="for y in xs:\n    try: max(k // x for x in xs)\n    except ZeroDivisionError: break",
    generator_function="def items():\n    for x in xs:\n        if x > k: yield x\nlist(items())",
)
BLOCKS = rows(
    finally_="try:\n{}\nfinally:\n    log.append('handled')",
    except_="try:\n{}\nexcept BaseException:\n    log.append('handled')\n    raise",
    with_="with block:\n{}",
)


def interrupted(code, arrival):
    """The log of a run in which a signal arrives at the backward jump with this number, or None if there is none."""
    log, jumps, found, is_running = [], 0, {}, True

    def handle(_, frame):
        nonlocal jumps
        if frame.f_code.co_filename == FILENAME and frame.f_code.co_code[frame.f_lasti] in BACKWARD_JUMPS:
            jumps += 1
            if jumps == arrival:
                raise Interrupt
        if is_running:
            Trip()[SIGNAL]

    block = contextlib.ExitStack()
    block.callback(log.append, "handled")
    exec(code, found)
    before = signal.signal(SIGNAL, handle)
    try:
        Trip()[SIGNAL]
        found["f"]([1, 0, 3, 4], 2, log, block)
    except Interrupt:
        log.append("raised")
    finally:
        is_running = False
        signal.signal(SIGNAL, before)
    return log if jumps >= arrival else None


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("loop", LOOPS)
def test_an_interrupt_at_any_turn_runs_the_owners_handler(loop, block):
    body = block.format(textwrap.indent(loop, "    "))
    _, code = both_ways("def f(xs, k, log, block):\n" + textwrap.indent(body, "    "))
    logs = []
    while (log := interrupted(code, len(logs) + 1)) is not None:
        logs.append(log)
    assert logs and logs == [["handled", "raised"]] * len(logs)


def test_an_interrupt_while_an_error_leaves_inlined_code_keeps_that_error_and_shows_no_frame_of_ours():
    """The signal is pending when the generator fails."""
    found, steps = {}, map(operator.call, [partial(_thread.interrupt_main, SIGNAL), {}.popitem])
    exec(both_ways("def f(steps): return any(1 in steps for _ in 'a')")[1], found)

    def handle(*_):
        raise Interrupt

    before = signal.signal(SIGNAL, handle)
    try:
        with pytest.raises(Interrupt) as caught:
            found["f"](steps)
    finally:
        signal.signal(SIGNAL, before)
    assert type(caught.value.__context__) is KeyError
    assert [entry.name for entry in traceback.extract_tb(caught.tb)][1:] == ["f", "<genexpr>", "handle"]
