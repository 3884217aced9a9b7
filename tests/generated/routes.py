"""Item 10 of the contract: what optimized code may go through before it runs."""

import dis
import marshal
import types

from bytecode import Bytecode, Instr

from tests.generated.listing import nested_code

LOADS = ("LOAD_FAST", "LOAD_CONST", "LOAD_GLOBAL", "LOAD_DEREF")
HANDLER_STARTS = ("PUSH_EXC_INFO", "COPY", "SWAP", "END_ASYNC_FOR", "CLEANUP_THROW")
UNREACHABLE = 32768  # the depth that `bytecode` gives a handler which only dead code has


def marshalled(code):
    return marshal.loads(marshal.dumps(code))


def shipped(code):
    """Each function travels alone, so no two share a code object."""
    return code.replace(co_consts=tuple(map(marshalled, code.co_consts)))


def instrumented(code, untouched=frozenset()):
    """With instructions added to its functions, as tracers do. Bytecode in `untouched` is left alone, to save time."""
    done = {}

    def visit(constant):
        if not isinstance(constant, types.CodeType):
            return constant
        if id(constant) not in done:
            rebuilt = constant.replace(co_consts=tuple(map(visit, constant.co_consts)))
            is_skipped = constant is code or constant.co_code in untouched
            done[id(constant)] = rebuilt if is_skipped else with_added_instructions(rebuilt)
        return done[id(constant)]

    return visit(code)


def with_added_instructions(code):
    listing = Bytecode.from_code(code)
    steps, has_started, line = [], False, None
    for step in listing:
        if isinstance(step, Instr):
            if has_started and step.name.startswith(LOADS) and step.lineno != line:
                line = step.lineno
                steps += Instr("LOAD_CONST", "probe", location=step.location), Instr("POP_TOP", location=step.location)
            has_started |= step.name == "RESUME"
        steps.append(step)
    listing[:] = steps
    rebuilt = listing.to_code()
    for before, after in zip(handler_depths(code), handler_depths(rebuilt), strict=True):
        assert after in (before, UNREACHABLE), f"`bytecode` moves a handler of {code.co_name}"
    return rebuilt


def handler_depths(code):
    """Of the handlers that use what is under the error on the stack, unlike a landing pad. Few errors reach each."""
    depths = {entry.target: entry.depth for entry in dis.Bytecode(code).exception_entries}
    found, depth = [], None
    for step in dis.get_instructions(code):
        depth = depths.get(step.offset, depth)
        if step.opname != "EXTENDED_ARG":
            found += [depth] * (depth is not None and step.opname in HANDLER_STARTS)
            depth = None
    return found


def has_damaged_lines(code):
    """`bytecode` writes a column past 127 as a byte that also starts an entry, so later lines are looked up wrongly."""
    return any(
        [line for start, end, line in each.co_lines() for _ in range(start, end, 2)]
        != [position[0] for position in each.co_positions()]
        for each in nested_code(code)
    )


ROUTES = {
    "": lambda code, plain: code,
    "marshal": lambda code, plain: marshalled(code),
    "shipping": lambda code, plain: shipped(code),  # and it runs where cellopt is not switched on
    "bytecode": lambda code, plain: instrumented(code, {each.co_code for each in nested_code(plain)}),
}
