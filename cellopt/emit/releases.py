"""Makes the unbinding of temporaries exact, and as cheap as it can be.

The passes ask for a release wherever a temporary might be bound. Here, with every path known, an operand is unbound by
its last load, and a release goes if it has nothing to do.
"""

from cellopt.emit.flow import State
from cellopt.emit.instructions import ENDS_FLOW, JUMPS, OPCODES, Instruction
from cellopt.emit.listing import CHECKED_LOAD, LOADS, MOVE, RELEASE, Listing, mask, members

# No code of the program runs in these, except finalizers, among which the order may differ.
SILENT = frozenset(
    "LOAD_CONST LOAD_SMALL_INT LOAD_COMMON_CONSTANT JUMP_FORWARD POP_TOP END_FOR POP_ITER STORE_FAST SWAP".split()
)
RETURNS = ("RETURN_VALUE", "RETURN_CONST")
HAS_MOVE = "LOAD_FAST_AND_CLEAR" in OPCODES


def move_operands(listing: Listing) -> None:
    """A saved operand stands for a value on the stack, so it must go when the operation that it was saved for ends."""
    operands = mask(*(slot for slot, local in listing.temporaries.items() if local.is_operand)) & ~listing.late_cells
    steps, needed_at = listing.steps, dict[Instruction, int]()
    loop_heads = {step.target for step in steps if "BACKWARD" in step.name}
    last_loads: list[Instruction] = []
    is_settled = not operands
    while not is_settled:
        is_settled, needed, last_loads = True, 0, []
        for step in reversed(steps):
            name = step.name
            if name in ENDS_FLOW:
                needed = 0
            if step.target and name in JUMPS:
                needed |= needed_at.get(step.target, 0)
            if name in LOADS and (slot := 1 << step.argument & operands):
                if not needed & slot:
                    last_loads.append(step)
                needed |= slot
            elif name == "STORE_FAST" or name == RELEASE:
                needed &= ~(1 << step.argument)
            if step.handler:
                needed |= needed_at.get(step.handler.target, 0)
            if needed != needed_at.get(step, 0):
                needed_at[step] = needed
                is_settled = is_settled and step not in loop_heads
    for step in last_loads:
        step.name = MOVE
    if last_loads:
        targets = {step.target for step in steps}
        for store, load in zip(steps, steps[1:], strict=False):
            if load.name == MOVE and store.name == "STORE_FAST" and store.argument == load.argument:
                if load not in targets and store.handler == load.handler:
                    store.name = load.name = "NOP"


def drop_repeated_releases(listing: Listing, frame_may_outlive: bool) -> None:
    """A release can go if another one, or the end of the frame, comes before anything can notice."""
    doomed, doomed_at = 0, dict[Instruction | None, int]()
    for step in reversed(listing.steps):
        name = step.name
        if name == RELEASE:
            if doomed >> step.argument & 1:
                step.name = "NOP"
            doomed |= 1 << step.argument
        elif name in RETURNS:
            doomed = 0 if frame_may_outlive else -1
        elif name == "JUMP_FORWARD":
            doomed = doomed_at[step.target]
        elif name in LOADS or name == MOVE:
            doomed &= ~(1 << step.argument)
        elif name not in SILENT and name != "NOP":
            doomed = 0
        doomed_at[step] = doomed


def release_before_returns(listing: Listing, states: dict[Instruction, State], temporaries: int) -> None:
    """An error that the function has caught and kept holds its frame, which a crash report may show much later."""
    steps: list[Instruction] = []
    for step in listing.steps:
        state = states[step]
        for slot in members(state.possible & temporaries) if step.name in RETURNS else ():
            release, step = step, Instruction(step.name, step.argument, step.position, step.handler)
            release.name, release.argument, states[step] = RELEASE, slot, state  # jumps may lead to it
            steps.append(release)
        steps.append(step)
    listing.steps = steps


def expand(listing: Listing, states: dict[Instruction, State]) -> None:
    """Replace RELEASE and MOVE by real instructions, and check the loads that a release has made uncertain."""
    steps: list[Instruction] = []
    borrowed: list[tuple[Instruction, int]] = []  # loads whose value may still be on the stack, and how high up
    for step in listing.steps:
        steps.append(step)
        name, state = step.name, states.get(step)
        if not state:
            continue
        while borrowed and borrowed[-1][1] >= state.depth:
            borrowed.pop()
        if name != RELEASE and name != MOVE and name not in LOADS:
            continue
        slot = step.argument
        is_bound = state.certain >> slot & 1
        if name in LOADS:
            if not is_bound and not listing.saved >> slot & 1:
                step.name = CHECKED_LOAD
            elif name == "LOAD_FAST_BORROW":
                borrowed.append((step, state.depth))
            continue
        for load, _ in borrowed:
            if load.argument == slot:
                load.name = "LOAD_FAST"
        if name == MOVE and is_bound and HAS_MOVE:
            step.name = "LOAD_FAST_AND_CLEAR"
        elif name == MOVE:
            step.name = CHECKED_LOAD
            steps.append(Instruction("DELETE_FAST", slot, step.position, step.handler))
        elif not state.possible >> slot & 1:
            step.name = "NOP"
        elif is_bound and not listing.late_cells >> slot & 1:
            step.name = "DELETE_FAST"
        else:
            step.name, step.argument = "PUSH_NULL", 0
            steps.append(Instruction("STORE_FAST", slot, step.position, step.handler))
    listing.steps = steps
