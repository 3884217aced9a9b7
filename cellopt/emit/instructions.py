"""Bytecode as a list of instructions that can be edited, and the way back.

A round trip through the `bytecode` library costs as much as 14 compiles, which is more than all the rest of optimizing.
"""

import dis
import opcode
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from types import CodeType
from typing import Any, NamedTuple

from cellopt.runtime.positions import entries

Position = tuple[int | None, int | None, int | None, int | None]  # line, end line, column, end column

NOWHERE: Position = (None, None, None, None)
OPCODES = {name: number for name, number in opcode.opmap.items() if number < 256}  # the others never leave the compiler
EXTENDED_ARG = OPCODES["EXTENDED_ARG"]

_cache_sizes = vars(opcode)["_inline_cache_entries"]  # by number up to 3.12, and by name from 3.13
if isinstance(_cache_sizes, list):
    _cache_sizes = dict(zip(opcode.opname, _cache_sizes, strict=False))
# Code units that an instruction takes with its caches, but without EXTENDED_ARG.
UNITS: dict[str, int] = {name: 1 + _cache_sizes.get(name, 0) for name in OPCODES}

# Which way each instruction that has a target counts its argument.
DIRECTIONS = {
    name: -1 if "BACKWARD" in name or name == "END_ASYNC_FOR" else 1
    for name, number in OPCODES.items()
    if number in opcode.hasjrel
}
# From 3.14 END_ASYNC_FOR has a target too, but only to tell `sys.monitoring` which loop has ended.
JUMPS = frozenset(DIRECTIONS) - {"END_ASYNC_FOR"}
ENDS_FLOW = frozenset(
    {"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"}
    | {"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"}
)
CONDITIONAL_LOOP = "POP_JUMP_BACKWARD_IF_"  # only on 3.11
_OPPOSITES = {"TRUE": "FALSE", "FALSE": "TRUE", "NONE": "NOT_NONE", "NOT_NONE": "NONE"}
# Opcodes that do the work of two, on two slots under 16.
HALVES = {
    f"{first}_{second}": (first, second)
    for first in ("LOAD_FAST", "LOAD_FAST_BORROW", "STORE_FAST")
    for second in ("LOAD_FAST", "LOAD_FAST_BORROW", "STORE_FAST")
    if f"{first}_{second}" in OPCODES
}
PAIRS = {halves: name for name, halves in HALVES.items()}
_FIRST_HALVES = {first for first, _ in PAIRS}


class Handler(NamedTuple):
    target: "Instruction"
    depth: int  # how much of the stack is kept
    # The table's `lasti` flag. From 3.14 the offset is no object but a tagged number: it cannot be passed to a call,
    # and RERAISE takes an `int` in its place for a wild address.
    pushes_offset: bool


class Instruction:
    """One instruction, without its caches and EXTENDED_ARG. If it has a `target`, its `argument` is ignored."""

    __slots__ = ("argument", "handler", "name", "position", "target")

    def __init__(
        self,
        name: str,
        argument: int,
        position: Position,
        handler: Handler | None = None,
        target: "Instruction | None" = None,
    ) -> None:
        self.name = name
        self.argument = argument
        self.position = position
        self.handler = handler
        self.target = target

    def __repr__(self) -> str:
        return f"<{self.name} {f'to {self.target.name}' if self.target else self.argument} at {self.position}>"


def successors(instruction: Instruction, following: Instruction | None) -> Iterator[tuple[Instruction, bool]]:
    """Where control can go from `instruction` without an error, and whether it gets there by a jump."""
    if following and instruction.name not in ENDS_FLOW:
        yield following, False
    if instruction.target and instruction.name in JUMPS:
        yield instruction.target, True


def split_conditional_loop(jump: Instruction, following: Instruction) -> Instruction:
    """Turn a conditional jump backwards into a test that skips the JUMP_BACKWARD which this returns."""
    back = Instruction("JUMP_BACKWARD", 0, jump.position, jump.handler, jump.target)
    jump.name, jump.target = "POP_JUMP_FORWARD_IF_" + _OPPOSITES[jump.name.removeprefix(CONDITIONAL_LOOP)], following
    return back


def stack_effect(instruction: Instruction, jumps: bool) -> int:
    """On 3.11 the arguments of a call count as popped by PRECALL, as they do for the compiler."""
    return named_stack_effect(instruction.name, 0 if instruction.target else instruction.argument, jumps)


@cache
def named_stack_effect(name: str, argument: int, jumps: bool) -> int:
    if name == "RETURN_GENERATOR":
        return 1  # the value that starts the generator, which `dis` leaves out up to 3.12
    number = OPCODES[name]
    return dis.stack_effect(number, argument if number >= dis.HAVE_ARGUMENT else None, jump=jumps)


def exception_entries(code: CodeType) -> Iterator[tuple[int, int, int, int, bool]]:
    """Start, end and target in code units, then the depth and the `lasti` flag, of each entry of the table."""
    numbers, number = [], 0
    for byte in code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    each = iter(numbers)
    for start, size, target, depth in zip(each, each, each, each, strict=True):
        yield start, start + size, target, depth >> 1, bool(depth & 1)


def decode(code: CodeType) -> list[Instruction]:
    """The instructions of `code`, with each paired opcode split into its halves."""
    raw, positions, names = code.co_code, list(code.co_positions()), opcode.opname
    operations, arguments, size = raw[::2], raw[1::2], len(raw) // 2
    found: list[Instruction] = []
    index_at: dict[int, int] = {}
    jumps = []
    unit = 0
    while unit < size:
        index_at[unit] = len(found)
        argument = arguments[unit]
        while operations[unit] == EXTENDED_ARG:
            unit += 1
            argument = argument << 8 | arguments[unit]
        name, position = names[operations[unit]], positions[unit]
        unit += UNITS[name]
        if name in HALVES:
            first, name = HALVES[name]
            found.append(Instruction(first, argument >> 4, position))
            argument &= 15
        instruction = Instruction(name, argument, position)
        found.append(instruction)
        if name in DIRECTIONS:
            jumps.append((instruction, unit + DIRECTIONS[name] * argument))
    index_at[size] = len(found)
    for instruction, target in jumps:
        instruction.target = found[index_at[target]]
    for start, end, target, depth, pushes_offset in exception_entries(code):
        handler = Handler(found[index_at[target]], depth, pushes_offset)
        for instruction in found[index_at[start] : index_at[end]]:
            instruction.handler = handler
    return found


def encode(instructions: Sequence[Instruction], first_line: int) -> dict[str, Any]:
    """Keywords for `code.replace`. The instructions are left as they are."""
    joined, index_of = _join_pairs(instructions)
    arguments, starts = _lay_out(joined, index_of)
    raw = bytearray(2 * starts[-1])
    for instruction, argument, start in zip(joined, arguments, starts, strict=False):
        offset = 2 * start
        if argument > 255:
            for byte in argument.to_bytes(1 + _prefixes(argument))[:-1]:
                raw[offset : offset + 2] = EXTENDED_ARG, byte
                offset += 2
            argument &= 255
        raw[offset] = OPCODES[instruction.name]
        raw[offset + 1] = argument
    return {
        "co_code": bytes(raw),
        "co_linetable": _location_table(joined, starts, first_line),
        "co_exceptiontable": _exception_table(joined, starts, index_of),
    }


def _join_pairs(instructions: Sequence[Instruction]) -> tuple[list[Instruction], dict[Instruction, int]]:
    """The instructions to write, and the index among them of each target."""
    targets = {each.target for each in instructions} | {each.handler.target for each in instructions if each.handler}
    joined: list[Instruction] = []
    index_of = {}
    first = None
    for each in instructions:
        if each in targets:
            index_of[each] = len(joined)
        elif (
            first
            and (pair := PAIRS.get((first.name, each.name)))
            and first.argument | each.argument < 16
            and first.position[0] == each.position[0]
            and first.handler == each.handler
        ):
            joined[-1] = Instruction(pair, first.argument << 4 | each.argument, first.position, first.handler)
            first = None
            continue
        joined.append(each)
        first = each if each.name in _FIRST_HALVES else None
    if missing := targets - index_of.keys() - {None}:
        raise ValueError(f"{missing.pop()} is a target, but not among the instructions")
    return joined, index_of


def _prefixes(argument: int) -> int:
    return (argument.bit_length() - 1) // 8 if argument else 0


def _lay_out(instructions: list[Instruction], index_of: dict[Instruction, int]) -> tuple[list[int], list[int]]:
    """The argument of each instruction, and the code unit where each starts, followed by the end."""
    arguments = [0 if each.target else each.argument for each in instructions]
    sizes = [UNITS[each.name] for each in instructions]
    if max(arguments, default=0) > 255:
        sizes = [size + _prefixes(argument) for size, argument in zip(sizes, arguments, strict=True)]
    jumps = [(index, each.name, index_of[each.target]) for index, each in enumerate(instructions) if each.target]
    has_grown = True
    while has_grown:  # an EXTENDED_ARG on one jump can make another too long for its own argument
        has_grown = False
        starts = [0, *accumulate(sizes)]
        for index, name, target in jumps:
            arguments[index] = distance = (starts[target] - starts[index + 1]) * DIRECTIONS[name]
            if distance < 0:
                raise ValueError(f"the target of {instructions[index]} is on the wrong side of it")
            if distance > 255 and (size := UNITS[name] + _prefixes(distance)) > sizes[index]:
                sizes[index], has_grown = size, True
    return arguments, starts


def _location_table(instructions: list[Instruction], starts: list[int], line: int) -> bytes:
    table: list[int] = []
    position, run_start = NOWHERE, 0
    for instruction, start in zip(instructions, starts, strict=False):
        if instruction.position != position:
            table += entries(start - run_start, line, position)
            if position[0] is not None:
                line = position[0]
            position, run_start = instruction.position, start
    return bytes(table + entries(starts[-1] - run_start, line, position))


def _exception_table(instructions: list[Instruction], starts: list[int], index_of: dict[Instruction, int]) -> bytes:
    table: list[int] = []
    handler, run_start = None, 0
    for following, start in zip([*(each.handler for each in instructions), None], starts, strict=True):
        if following != handler:
            if handler:
                first = len(table)
                target = starts[index_of[handler.target]]
                for number in run_start, start - run_start, target, handler.depth << 1 | handler.pushes_offset:
                    for shift in range((number.bit_length() - 1) // 6 * 6, 0, -6):
                        table.append(64 | number >> shift & 63)
                    table.append(number & 63)
                table[first] |= 128  # marks the start of an entry, for the interpreter's binary search
            handler, run_start = following, start
    return bytes(table)
