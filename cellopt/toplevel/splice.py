"""Puts the instructions of rewritten statements into the code of their module, where placeholders stand for them."""

import dis
import re
from collections import Counter
from collections.abc import Container, Mapping
from types import CodeType
from typing import NamedTuple

from cellopt import versions
from cellopt.emit.finish import UnsafeCode
from cellopt.emit.instructions import NOWHERE, OPCODES, Handler, Instruction, decode, encode, stack_effect, successors
from cellopt.emit.listing import NAME_USERS, SLOT_USERS
from cellopt.emit.verify import faults
from cellopt.quiet import compile_quietly
from cellopt.toplevel.lookups import resolve_names

CONSTANT_USERS = frozenset(name for name, number in OPCODES.items() if number in dis.hasconst)


class Piece(NamedTuple):
    """The finished function that a statement has become."""

    code: CodeType
    keeps_value: bool


def spliced(host: CodeType, pieces: Mapping[str, Piece], hot_lines: Container[int | None]) -> CodeType:
    """`host` with a piece for each load of a name in `pieces`, and with quick lookups on `hot_lines`."""
    splicer = _Splicer(host, pieces)
    steps = resolve_names(splicer.run(), [*splicer.names], hot_lines)
    code = host.replace(
        co_names=tuple(splicer.names),
        co_consts=tuple(splicer.constants),
        co_varnames=tuple(splicer.variables),
        co_nlocals=len(splicer.variables),
        co_cellvars=tuple(name for name in splicer.slots if name in splicer.cells),
        co_stacksize=splicer.stack_size,
        **encode(steps, host.co_firstlineno),
    )
    # CPython's own exception tables have gaps, and what is taken over from it keeps them.
    if (found := faults(code, host)) and kinds_of(found) - kinds_of(faults(host, host)):
        raise UnsafeCode(f"{host.co_qualname}: {'; '.join(found)}")
    return code


def kinds_of(found: list[str]) -> Counter[str]:
    return Counter(re.sub(r"\d+", "", fault) for fault in found)


def _slot_name(name: str, code: CodeType) -> str:
    """Pieces share their temporaries, but a cell needs a slot of its own kind."""
    return f"<cell {name[1:]}" if name[0] == "<" and name in code.co_cellvars else name


class _Splicer:
    def __init__(self, host: CodeType, pieces: Mapping[str, Piece]) -> None:
        self.host, self.pieces = host, pieces
        self.names: dict[str, int] = {}
        self.constants = list(host.co_consts)
        self.constant_numbers = {id(constant): number for number, constant in enumerate(self.constants)}
        codes = [host, *(piece.code for piece in pieces.values())]
        self.variables = dict.fromkeys(_slot_name(name, code) for code in codes for name in code.co_varnames)
        self.cells = dict.fromkeys(_slot_name(name, code) for code in codes for name in code.co_cellvars)
        self.slots = {name: number for number, name in enumerate(self.variables | self.cells)}
        self.prologue: dict[int, Instruction] = {}  # what makes the cell of a comprehension's variable, by slot
        self.stack_size = host.co_stacksize
        self.nothing = compile_quietly("", 0, path=host.co_filename)

    def run(self) -> list[Instruction]:
        steps, names = decode(self.host), self.host.co_names
        depths = _depths(steps) if self.pieces else {}
        placeholders = {
            step: self.pieces[names[step.argument]]
            for step in steps
            if step.name == "LOAD_NAME" and names[step.argument] in self.pieces
        }
        for step in placeholders:
            step.name, step.argument = "NOP", 0  # it stays, since jumps may lead to it
        done: list[Instruction] = []
        for step in self._adopted(steps, self.host):
            done.append(step)
            # The compiler copies `finally` blocks, so a piece may come more than once, and where it can never run.
            if step in placeholders:
                done += self._inlined(placeholders[step], step, depths.get(step, 0))
        return [*self.prologue.values(), *done]

    def _adopted(self, steps: list[Instruction], code: CodeType) -> list[Instruction]:
        """The instructions of `code` from its RESUME on, with the numbers that their arguments have in the result."""
        slots = [self.slots[_slot_name(name, code)] for name in dict.fromkeys(code.co_varnames + code.co_cellvars)]
        for step in steps:
            if (bits := NAME_USERS.get(step.name)) is not None:
                number = self.names.setdefault(code.co_names[step.argument >> bits], len(self.names))
                step.argument = number << bits | step.argument & (1 << bits) - 1
            elif step.name in SLOT_USERS:
                step.argument = slots[step.argument]
            elif step.name in CONSTANT_USERS and code is not self.host:
                step.argument = self._constant_number(code.co_consts[step.argument])
        start = next(index for index, step in enumerate(steps) if step.name != "MAKE_CELL")
        self.prologue.update({step.argument: step for step in steps[:start]})
        return steps[start:]

    def _constant_number(self, constant: object) -> int:
        if id(constant) not in self.constant_numbers:
            self.constant_numbers[id(constant)] = len(self.constants)
            self.constants.append(constant)
        return self.constant_numbers[id(constant)]

    def _inlined(self, piece: Piece, placeholder: Instruction, depth: int) -> list[Instruction]:
        """The instructions of a piece, which leave its result on the stack."""
        self.stack_size = max(self.stack_size, depth + piece.code.co_stacksize + 3)
        failure = [*self._ending(piece, placeholder), Instruction("RERAISE", 1, NOWHERE, placeholder.handler)]
        way_out = Handler(failure[0], depth, True)
        ending, done = self._ending(piece, placeholder), list[Instruction]()
        for step in self._adopted(decode(piece.code), piece.code)[1:]:
            own = step.handler
            step.handler = Handler(own.target, own.depth + depth, own.pushes_offset) if own else way_out
            done.append(step)
            if step.name == "RETURN_VALUE":
                step.name, step.target = "JUMP_FORWARD", ending[0]
            elif step.name == "RETURN_CONST":
                step.name = "LOAD_CONST"
                done.append(Instruction("JUMP_FORWARD", 0, step.position, step.handler, ending[0]))
            elif step.name == "LOAD_FAST_BORROW" and piece.keeps_value:
                step.name = "LOAD_FAST"  # the result outlives the slot that it may come from
        return done + failure + ending

    def _ending(self, piece: Piece, placeholder: Instruction) -> list[Instruction]:
        """A function leaves its last temporaries to the end of its frame, but this frame goes on."""
        code, steps = piece.code, [("NOP", 0)]
        for slot in (self.slots[_slot_name(name, code)] for name in code.co_varnames if not name.isidentifier()):
            if versions.ONLY_HIDDEN_SLOTS_STAY_OUT_OF_GLOBALS:  # `code.replace` hides those that this instruction uses
                steps += [("LOAD_FAST_AND_CLEAR", slot), ("STORE_FAST", slot)]
            steps += [("PUSH_NULL", 0), ("STORE_FAST", slot)]
        if versions.EVERY_SLOT_IS_COPIED_TO_GLOBALS and code.co_varnames:
            # An operator or a profiler may have read `f_locals`. `import *` reads it too, which now takes the names of
            # the slots out of the globals again, and from a new function it imports nothing.
            steps += [("LOAD_CONST", self._constant_number(self.nothing)), ("MAKE_FUNCTION", 0), ("IMPORT_STAR", 0)]
        return [Instruction(name, argument, placeholder.position, placeholder.handler) for name, argument in steps]


def _depths(steps: list[Instruction]) -> dict[Instruction, int]:
    """How much is on the stack before each instruction."""
    following = dict(zip(steps, steps[1:], strict=False))
    depths = {
        step.handler.target: step.handler.depth + 1 + step.handler.pushes_offset for step in steps if step.handler
    }
    depths[steps[0]] = 0
    pending = list(depths)
    for step in pending:
        for target, jumps in successors(step, following.get(step)):
            if target not in depths:
                depths[target] = depths[step] + stack_effect(step, jumps)
                pending.append(target)
    return depths
