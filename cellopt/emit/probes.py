"""Makes a guard fail, instead of raising, in a process whose builtins have no `__cellopt__`."""

from cellopt.emit.flow import State
from cellopt.emit.instructions import NOWHERE, Handler, Instruction
from cellopt.emit.listing import Listing

Probe = tuple[Instruction, Instruction]  # the load of the runtime, and that of its attribute


def stubs(listing: Listing, probes: list[Probe], states: dict[Instruction, State]) -> list[Instruction]:
    """Give each probe a handler, and return the code of those. It costs nothing while lookups succeed."""
    steps, added = listing.steps, []
    index_of = {step: index for index, step in enumerate(steps)} if probes else {}
    for runtime, attribute in probes:
        if runtime not in states:
            continue
        test = next(index for index in range(index_of[runtime], len(steps)) if steps[index].name == "IS_OP")
        jump = steps[test + 1]
        if not jump.name.startswith("POP_JUMP") or not jump.target:
            raise AssertionError("a probe is not in the test of a branch")
        jumps_if_same = jump.name.endswith("TRUE") != bool(steps[test].argument)
        failed = steps[test + 2] if jumps_if_same else jump.target
        depth = states[runtime].depth
        stub = [Instruction("POP_TOP", 0, NOWHERE) for _ in range(depth + 1 - states[failed].depth)]
        stub.append(Instruction("JUMP_BACKWARD_NO_INTERRUPT", 0, NOWHERE, None, failed))
        for step in stub:
            step.handler = runtime.handler
        runtime.handler = attribute.handler = Handler(stub[0], depth, False)
        added += stub
    return added
