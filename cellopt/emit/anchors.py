"""Keeps the depth of each handler plain to see, for a tool that works it out anew.

The `bytecode` library takes it to be the least depth among the instructions that the handler covers. If landing pads
have taken over all those at the true depth, it gets a greater one, and the handler would then crash on what is left.
"""

from collections.abc import Mapping

from cellopt.emit.flow import State
from cellopt.emit.instructions import NOWHERE, Handler, Instruction
from cellopt.emit.interrupts import CANNOT_FAIL
from cellopt.emit.listing import Listing

POPS_ONE = ("POP_TOP", "STORE_FAST", "STORE_DEREF", "STORE_GLOBAL")


def anchor_handlers(
    listing: Listing, states: Mapping[Instruction, State], written: Mapping[Instruction, Handler | None]
) -> None:
    """Let each handler cover an instruction at its own depth. `written` has the handlers before the pads."""
    places: dict[Handler, Instruction] = {}
    anchored: set[Handler] = set()
    for step in listing.steps:
        if not (handler := written.get(step)) or step.name == "NOT_TAKEN":  # that has to follow its jump
            continue
        if states[step].depth - (step.name in POPS_ONE) <= handler.depth:
            places.setdefault(handler, step)
            if step.name == "PUSH_EXC_INFO":  # it cannot fail, and has to come first
                step.handler = handler
            if step.handler == handler and step.name not in CANNOT_FAIL:  # `protect_lookups` may take those over
                anchored.add(handler)
    needed = {step: handler for handler, step in places.items() if handler not in anchored}
    steps: list[Instruction] = []
    for step in listing.steps if needed else ():
        steps.append(step)
        if step in needed and step.name in POPS_ONE:
            steps.append(Instruction("NOP", 0, NOWHERE, needed[step]))
        elif step in needed:  # it turns into the NOP itself, since jumps may lead to it
            steps.append(Instruction(step.name, step.argument, step.position, step.handler, step.target))
            step.name, step.argument, step.position, step.handler, step.target = "NOP", 0, NOWHERE, needed[step], None
    listing.steps = steps or listing.steps
