"""Sees to it that the interpreter finds the right handler, in the places where it does not look at the instruction.

The interpreter runs signal handlers at backward jumps, and CPython's own exception tables have gaps there. Those are
harmless in a generator expression, which has no handlers, but not once its loop is inside the owner's `with`.
"""

from cellopt import versions
from cellopt.emit.instructions import CONDITIONAL_LOOP, Instruction, split_conditional_loop
from cellopt.emit.listing import Listing

# They bind no slot either, so whatever a landing pad may take for granted after them holds before them too.
CANNOT_FAIL = (
    "LOAD_FAST",
    "LOAD_FAST_BORROW",
    "LOAD_FAST_AND_CLEAR",
    "LOAD_CONST",
    "LOAD_SMALL_INT",
    "LOAD_COMMON_CONSTANT",
)


def backward_jumps(listing: Listing) -> list[Instruction]:
    return [step for step in listing.steps if "BACKWARD" in step.name and "NO_INTERRUPT" not in step.name]


def cover_backward_jumps(listing: Listing) -> None:
    """An interrupt counts as raised at the head of the loop, which is about to run.

    Not so at a jump from a handler to the end of a `try` around it, whose `finally` block is still to come.
    """
    _separate_tests(listing)
    jumps = backward_jumps(listing)
    for step in jumps:
        if step.target and step.target.name == "JUMP_BACKWARD":  # from a handler to the end of its loop's body
            step.target = step.target.target
    # Where the target decides, all the jumps to it have to agree.
    heads = {step.target for step in jumps if not _leaves_region(step)}
    for step in jumps:
        assert step.target
        if _leaves_region(step) and not (versions.INTERRUPTS_PRECEDE_LOOP_HEADS and step.target in heads):
            continue
        step.handler, line, head_line = step.target.handler, step.position[0], step.target.position[0]
        if step.target.name == "GET_ANEXT" and step.handler:  # its own handler only ends the `async for`
            step.handler = step.handler.target.handler
        if head_line and (not line or listing.frame_at(line) is not listing.frame_at(head_line)):
            step.position = step.target.position


def _leaves_region(jump: Instruction) -> bool:
    assert jump.target
    handler = jump.handler
    while handler:
        if (handler := handler.target.handler) == jump.target.handler:
            return True
    return False


def _separate_tests(listing: Listing) -> None:
    """On 3.11 one instruction tests a loop's condition and jumps back. An error of the test is not the head's."""

    def belongs_to(step: Instruction) -> object:
        return step.handler, listing.frame_at(step.position[0] or 0)

    steps: list[Instruction] = []
    for index, step in enumerate(listing.steps):
        steps.append(step)
        if step.name.startswith(CONDITIONAL_LOOP) and step.target and belongs_to(step) != belongs_to(step.target):
            steps.append(split_conditional_loop(step, listing.steps[index + 1]))
    listing.steps = steps


def close_gaps(listing: Listing) -> None:
    """From 3.14 the compiler adds instructions to a conditional jump after it has worked out the handlers."""
    steps = listing.steps
    for index, step in enumerate(steps):
        # NOT_TAKEN can also have a stale handler, of an instruction that was there before.
        if step.name == "NOT_TAKEN" or step.handler is None and step.name.startswith("POP_JUMP_IF"):
            step.handler = steps[index - 1].handler if _is_in_gap(steps, index) else None


def _is_in_gap(steps: list[Instruction], index: int) -> bool:
    if steps[index].name == "NOT_TAKEN":
        return True
    following = [step.name for step in steps[index + 1 : index + 3]]
    return following == ["NOT_TAKEN", "JUMP_BACKWARD"]


def protect_lookups(listing: Listing) -> None:
    """Some errors are looked up for the instruction before: give that the right handler, or put a NOP in between."""
    if versions.INTERRUPTS_PRECEDE_LOOP_HEADS:
        handlers = {step.target: step.handler for step in backward_jumps(listing)}
    else:
        handlers = {step: step.handler for step in listing.steps if step.name in versions.ENTER_FRAMES}
    steps: list[Instruction] = []
    for step in listing.steps:
        if step in handlers and (before := steps[-1]).handler != handlers[step]:
            if before.name in CANNOT_FAIL and not versions.INTERRUPTS_PRECEDE_LOOP_HEADS:
                before.handler = handlers[step]
            else:
                steps.append(Instruction("NOP", 0, step.position, handlers[step]))
        steps.append(step)
    listing.steps = steps
