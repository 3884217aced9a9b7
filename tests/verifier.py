"""Follows every path through a code object, looking for what would crash the interpreter."""

import dis
import inspect
import re
import sys

from cellopt.analysis.module import nested_code

ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD")


def faults(code):
    return {fault for inner in nested_code(code) for fault in _faults(inner)}


def _faults(code):
    listing = dis.Bytecode(code)
    steps = list(listing)
    index_at = {step.offset: index for index, step in enumerate(steps)}
    slots = len({*code.co_varnames, *code.co_cellvars})
    free = frozenset(range(slots, slots + len(code.co_freevars)))
    packs = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    # A comprehension puts its owner's cells aside and back, which this does not follow.
    follows_cells = all(step.opname != "LOAD_FAST_AND_CLEAR" for step in steps)
    seen, pending = {}, [(0, 0, free, free | frozenset(range(code.co_argcount + code.co_kwonlyargcount + packs)))]
    while pending:
        index, depth, cells, bound = pending.pop()
        step = steps[index]
        if index in seen:
            known_depth, known_cells, known_bound = seen[index]
            if known_depth != depth:
                yield f"two stack depths at {step.opname}"
            if known_depth != depth or known_cells <= cells and known_bound <= bound:
                continue
            cells, bound = cells & known_cells, bound & known_bound
        seen[index] = depth, cells, bound
        if not 0 <= depth <= code.co_stacksize:
            yield f"stack out of range at {step.opname}"
            continue
        for entry in listing.exception_entries:
            if entry.start <= step.offset < entry.end:
                pending.append((index_at[entry.target], entry.depth + 1 + entry.lasti, cells, bound))
        if step.opname.endswith("_DEREF") and follows_cells and step.arg not in cells:
            yield f"no cell at {step.opname}"
        for action, slot in _slot_uses(step):
            if action == "LOAD" and slot not in bound and sys.version_info >= (3, 12):
                yield f"unbound slot at {step.opname}"
            if action != "LOAD":
                bound = bound - {slot} if action == "DELETE" else bound | {slot}
                cells = cells | {slot} if action == "MAKE" else cells if action == "CHECK" else cells - {slot}
        if step.opcode in dis.hasjrel and step.opname != "END_ASYNC_FOR":
            pending.append((index_at[step.argval], depth + _effect(step, True), cells, bound))
        if not step.opname.startswith(ENDS):
            pending.append((index + 1, depth + _effect(step, False), cells, bound))


def _slot_uses(step):
    if step.opname in ("MAKE_CELL", "LOAD_FAST_CHECK", "LOAD_FAST_AND_CLEAR"):
        return {"MAKE_CELL": [("MAKE", step.arg)], "LOAD_FAST_CHECK": [("CHECK", step.arg)]}.get(step.opname, [])
    actions = re.findall(r"(LOAD|STORE|DELETE)_FAST", step.opname)
    return zip(actions, divmod(step.arg, 16) if len(actions) == 2 else [step.arg] * len(actions), strict=True)


def _effect(step, jump):
    return 1 if step.opname == "RETURN_GENERATOR" else dis.stack_effect(step.opcode, step.arg, jump=jump)
