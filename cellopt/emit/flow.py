"""Follows every path forwards, to find what holds before each instruction."""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import NamedTuple

from cellopt.emit.instructions import ENDS_FLOW, JUMPS, Handler, Instruction, stack_effect
from cellopt.emit.listing import MOVE, RELEASE, Listing
from cellopt.rewrite.core.bindings import Frame

BINDS = frozenset(("STORE_FAST", "MAKE_CELL"))
UNBINDS = frozenset((RELEASE, MOVE, "DELETE_FAST", "LOAD_FAST_AND_CLEAR"))
OWN_EFFECTS = {RELEASE: 0, MOVE: 1}


class State(NamedTuple):
    depth: int  # of the stack
    possible: int  # the slots that may be bound
    certain: int  # the slots that are bound on every path
    frame: Frame | None  # the inlined call that is running


# For an error in a frame on its way to a handler: the frame that the handler is in, and the slots that are unbound.
Unwind = Callable[[Frame | None, Handler], tuple[Frame | None, int]]


def trace(listing: Listing, unwind: Unwind) -> dict[Instruction, State]:
    """Instructions that can never run have no state."""
    steps, code, unsaved = listing.steps, listing.code, ~listing.saved
    labels = {step.target for step in steps} | {step.handler.target for step in steps if step.handler}
    index_of = {step: index for index, step in enumerate(steps) if step in labels}
    free = (1 << len(code.co_freevars)) - 1 << len(listing.slots) - len(code.co_freevars)
    at_start = (1 << listing.parameters) - 1 | free
    states = {steps[0]: State(0, at_start, at_start, None)}
    pending, queued = [0], {0}

    def reach(label: Instruction, depth: int, possible: int, certain: int, frame: Frame | None) -> None:
        if known := states.get(label):
            possible, certain = possible | known.possible, certain & known.certain
            # A jump without a line of its own takes that of the code before it, which may be a call that has ended.
            frame = frame if frame is known.frame else _common_caller(listing, frame, known.frame)
            if possible == known.possible and certain == known.certain and frame is known.frame:
                return
        states[label] = State(depth, possible, certain, frame)
        if index_of[label] not in queued:  # in order, so that a loop settles before what follows it is walked
            queued.add(index_of[label])
            heappush(pending, index_of[label])

    while pending:
        queued.remove(index := heappop(pending))
        depth, possible, certain, frame = states[steps[index]]
        line, last_edge = None, None
        while True:
            step = steps[index]
            name = step.name
            if step.position[0] != line and (line := step.position[0]):
                frame = listing.frame_at(line)
            states[step] = State(depth, possible, certain, frame)
            if (handler := step.handler) and last_edge != (edge := (handler, possible, certain, frame)):
                last_edge, (catching, released) = edge, unwind(frame, handler)
                kept = handler.depth + 1 + handler.pushes_offset
                reach(handler.target, kept, possible & ~released, certain & ~released, catching)
            if name in BINDS:
                possible, certain = possible | 1 << step.argument, certain | 1 << step.argument & unsaved
            elif name in UNBINDS:
                possible, certain = possible & ~(1 << step.argument), certain & ~(1 << step.argument)
            elif name == "LOAD_FAST_CHECK":
                certain |= 1 << step.argument & unsaved & possible
            elif step.target and name in JUMPS:
                reach(step.target, depth + stack_effect(step, True), possible, certain, frame)
            if name in ENDS_FLOW:
                break
            depth += OWN_EFFECTS[name] if name in OWN_EFFECTS else stack_effect(step, False)
            index += 1
            if steps[index] in index_of:
                reach(steps[index], depth, possible, certain, frame)
                break
    return states


def _common_caller(listing: Listing, first: Frame | None, second: Frame | None) -> Frame | None:
    around_first = set()
    while first:
        around_first.add(first)
        first = listing.frame_at(first.position[0])
    while second and second not in around_first:
        second = listing.frame_at(second.position[0])
    return second
