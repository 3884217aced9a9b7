"""One code object while it is edited."""

import dis
from functools import cache, partial
from types import CodeType

from cellopt import limits, versions
from cellopt.emit.instructions import ENDS_FLOW, OPCODES, Instruction, Position, decode
from cellopt.rewrite.core.bindings import Frame, Unit
from cellopt.rewrite.core.job import Job

# Two instructions of our own, which `emit.releases` turns into real ones. Their argument is a slot.
RELEASE = "RELEASE"  # unbinds the slot, if it is bound
MOVE = "MOVE"  # loads the slot and unbinds it

SLOT_USERS = frozenset(name for name, number in OPCODES.items() if number in (*dis.haslocal, *dis.hasfree))
LOADS = frozenset(("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK"))
CHECKED_LOAD = "LOAD_FAST_CHECK" if "LOAD_FAST_CHECK" in OPCODES else "LOAD_FAST"
# These push a cell, not its value. From 3.13 LOAD_CLOSURE is only the compiler's name for LOAD_FAST.
CELL_LOAD, CHECKED_CELL_LOAD = ("LOAD_CLOSURE",) * 2 if "LOAD_CLOSURE" in OPCODES else ("LOAD_FAST", CHECKED_LOAD)
# How many low bits of its argument each instruction that takes a name uses for flags.
NAME_USERS = {name: 0 for name, number in OPCODES.items() if number in dis.hasname} | {
    "LOAD_GLOBAL": 1,
    "LOAD_ATTR": versions.ATTRIBUTE_FLAG_BITS,
    "LOAD_SUPER_ATTR": 2,
    "IMPORT_NAME": versions.IMPORT_FLAG_BITS,
}


class Listing:
    """Slots are numbered as the compiler left them, one for each temporary, until `emit.slots` merges them.

    Lines carry their tags until `written_position` is applied to all of them at the end.
    """

    def __init__(self, code: CodeType, job: Job, unit: Unit | None) -> None:
        self.code, self.job, self.unit = code, job, unit
        self.steps = decode(code)
        self.names, self.constants = list(code.co_names), list(code.co_consts)
        self.slots = [*dict.fromkeys(code.co_varnames + code.co_cellvars), *code.co_freevars]
        self.slot_of = {name: slot for slot, name in reversed(list(enumerate(self.slots)))}
        self.parameters = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 0x0C).bit_count()
        # A comprehension puts these aside and back, so a store may leave them unbound.
        self.saved = mask(*(step.argument for step in self.steps if step.name == "LOAD_FAST_AND_CLEAR"))
        known = unit.temporaries if unit else {}
        self.temporaries = {slot: known[name] for slot, name in enumerate(self.slots) if name in known}
        cells = (slot for slot in self.temporaries if self.slots[slot] in code.co_cellvars)
        self.late_cells = mask(*(slot for slot in cells if slot >= self.parameters))
        self.stack_size = code.co_stacksize
        self.written_position = cache(partial(written_position, stride=job.stride))

    def name_index(self, name: str) -> int:
        self.names.append(name)
        return len(self.names) - 1

    def constant_index(self, value: object) -> int:
        for index, constant in enumerate(self.constants):
            if constant is value:
                return index
        self.constants.append(value)
        return len(self.constants) - 1

    def slot_for(self, name: str) -> int:
        """Adds a slot if the compiler has seen no such variable."""
        if name not in self.slot_of:
            self.slot_of[name] = len(self.slots)
            self.slots.append(name)
        return self.slot_of[name]

    def is_cell(self, name: str) -> bool:
        return name in self.code.co_cellvars or name in self.code.co_freevars

    def frame_at(self, line: int) -> Frame | None:
        """The inlined call that a tagged line belongs to. None for the function's own code."""
        frame = self.job.tags[line // self.job.stride].frame
        return frame if frame and frame.unit is self.unit else None

    def drop_nops(self) -> None:
        """What led to a NOP leads to the instruction after it."""
        kept: list[Instruction] = []
        following = {}
        for step in reversed(self.steps):
            if step.name == "NOP":
                following[step] = kept[-1] if kept else step
            else:
                kept.append(step)
        self.steps = kept[::-1]
        for step in kept if following else ():
            if step.target in following:
                step.target = following[step.target]
            if step.handler and step.handler.target in following:
                step.handler = step.handler._replace(target=following[step.handler.target])

    def shorten_jumps(self) -> None:
        """The compiler could not jump through the markers, which are gone now."""
        order = {step: index for index, step in enumerate(self.steps)}
        for index in range(len(self.steps) - 1, -1, -1):
            step = self.steps[index]
            if (target := step.target) and "JUMP" in step.name and order[target] > index:
                if target.name == "JUMP_FORWARD":
                    step.target = target = target.target or target
                if step.name != "JUMP_FORWARD":
                    continue
                if order[target] == index + 1:
                    step.name, step.target = "NOP", None
                elif target.name == "RETURN_VALUE" or target.name == "RETURN_CONST":
                    step.name, step.argument, step.target = target.name, target.argument, None
                elif target.name == "JUMP_BACKWARD" and target.target and order[target.target] < index:
                    step.name, step.target = target.name, target.target
                    step.handler, step.position = target.handler, target.position
        self.drop_unreachable()

    def drop_unreachable(self) -> None:
        targets = {step.target for step in self.steps} | {step.handler.target for step in self.steps if step.handler}
        is_reached = True
        for step in self.steps:
            if not (is_reached := is_reached or step in targets):
                step.name, step.target = "NOP", None
            elif step.name in ENDS_FLOW:
                is_reached = False
        self.drop_nops()

    def used_names(self) -> tuple[str, ...]:
        """Number the names anew, without those of markers."""
        numbers: dict[str, int] = {}
        for step in self.steps:
            if (bits := NAME_USERS.get(step.name)) is not None:
                number = numbers.setdefault(self.names[step.argument >> bits], len(numbers))
                step.argument = number << bits | step.argument & (1 << bits) - 1
        return tuple(numbers)


def written_position(position: Position, stride: int) -> Position:
    """Without its tag."""
    line, end_line, column, end_column = position
    if not line:
        return position
    line, end_line = line % stride, (end_line or line) % stride
    if end_column and end_column >= limits.LINE_COLUMNS:  # from `nodes.on_one_line`
        further_lines, end_column = divmod(end_column, limits.LINE_COLUMNS)
        end_line += further_lines
    return line, max(line, end_line), column, end_column


def mask(*slots: int) -> int:
    """A set of slots, with one bit for each."""
    return sum({1 << slot for slot in slots})


def members(slots: int) -> list[int]:
    found = []
    while slots:
        found.append((slots & -slots).bit_length() - 1)
        slots &= slots - 1
    return found
