"""Jumps straight to a branch, where a syntax tree can only set a flag and test it afterwards.

for tag in tags:                        for tag in tags:
    if tag in banned:                       if tag in banned:
        passed = True; break       ->           goto refuse
else: passed = False                    goto admit
if passed: refuse
"""

from cellopt.emit.instructions import Instruction
from cellopt.emit.listing import LOADS, RELEASE, Listing
from cellopt.emit.markers import COMMON_VALUES

TIDYING = ("POP_TOP", "POP_ITER", RELEASE)  # between the setting of a flag and its test, so they are copied
MOST_STEPS = 12


def thread_flags(listing: Listing) -> None:
    flags = {slot for slot, local in listing.temporaries.items() if local.is_flag}
    if not flags:
        return
    order = {step: index for index, step in enumerate(listing.steps)}
    shortcuts = {
        step: shortcut
        for step in listing.steps
        if step.name in ("LOAD_CONST", "LOAD_COMMON_CONSTANT")
        if (shortcut := _shortcut(listing, order, step, flags))
    }
    for step in shortcuts:
        step.name = "NOP"
    listing.steps = [each for step in listing.steps for each in (step, *shortcuts.get(step, ()))]


def _shortcut(
    listing: Listing, order: dict[Instruction, int], start: Instruction, flags: set[int]
) -> list[Instruction]:
    """What can take the place of the constant that `start` loads, if that only decides a branch."""
    value = (listing.constants if start.name == "LOAD_CONST" else COMMON_VALUES)[start.argument]
    if type(value) is not bool:
        return []
    index, stored_in, copies = order[start] + 1, None, list[Instruction]()
    for _ in range(MOST_STEPS):
        step, index = listing.steps[index], index + 1
        if step.name == "JUMP_FORWARD" and step.target:
            index = order[step.target]
        elif stored_in is None:  # the value is on top of the stack
            if step.name == "STORE_FAST" and step.argument in flags:
                stored_in = step.argument
            elif step.name.startswith("POP_JUMP") and step.name.endswith(("TRUE", "FALSE")) and step.target:
                target = step.target if value == step.name.endswith("TRUE") else listing.steps[index]
                name = "JUMP_FORWARD" if order[target] > order[start] else "JUMP_BACKWARD"
                return [*copies, Instruction(name, 0, step.position, step.handler, target)]
            elif step.name != "TO_BOOL":
                break
        elif step.name in LOADS and step.argument == stored_in:
            stored_in = None
        elif step.name in TIDYING:
            copies.append(Instruction(step.name, step.argument, step.position, step.handler))
        else:
            break
    return []
