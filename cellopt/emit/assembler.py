"""Edits code units in place, and closes the gaps.

Every edit leaves the stack as the compiler planned it and makes the code no longer, so jumps only shrink. A round trip
through `bytecode` would cost more than all the rest of optimizing.
"""

import dis
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress
from opcode import opmap
from types import CodeType

from cellopt import versions
from cellopt.ir import markers
from cellopt.limits import Declined
from cellopt.runtime.positions import entries

Position = tuple[int | None, int | None, int | None, int | None]

CACHE, NOP, EXTENDED_ARG, LOAD_ATTR = (opmap[name] for name in ("CACHE", "NOP", "EXTENDED_ARG", "LOAD_ATTR"))
BACKWARD = {number for name, number in opmap.items() if "BACKWARD" in name or name == "END_ASYNC_FOR"}
OWNING = {
    opmap[name]: opmap[name.replace("_BORROW", "")]
    for name in ("LOAD_FAST_BORROW", "LOAD_FAST_BORROW_LOAD_FAST_BORROW")
    if name in opmap
}
TO_BOOL, TESTS = opmap.get("TO_BOOL"), (opmap["IS_OP"], opmap["CONTAINS_OP"])
LIST_TO_TUPLE = ("LIST_TO_TUPLE", 0) if "LIST_TO_TUPLE" in opmap else ("CALL_INTRINSIC_1", 6)  # pycore_intrinsics.h
MAKING = ("BINARY_", "BUILD_", "CALL", "COMPARE_OP", "CONTAINS_OP", "IS_OP", "LOAD_", "UNARY_")
MAKERS = {number for name, number in opmap.items() if name.startswith(MAKING)} - OWNING.keys()  # they push nothing lent
ADDERS = {markers.APPEND: "LIST_APPEND", markers.ADD: "SET_ADD", markers.PUT: "MAP_ADD"}
SLOT_USERS = [
    number
    for name, number in opmap.items()
    if name.endswith("DEREF") or name in ("MAKE_CELL", "LOAD_CLOSURE", "LOAD_FAST", "LOAD_FAST_BORROW")
]


def _pattern(operations: Iterable[int]) -> re.Pattern[bytes]:
    return re.compile(b"[" + re.escape(bytes(number for number in operations if number < 256)) + b"]")


JUMPS, NOPS, ATTRIBUTES, SLOTS = map(
    _pattern, (dis.hasjrel, [NOP], [LOAD_ATTR, opmap.get("LOAD_METHOD", LOAD_ATTR)], SLOT_USERS)
)


class Assembly:
    """Indexes count code units, as they were before any was deleted."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.operations = bytearray(code.co_code[::2]) + bytes([NOP])
        self.arguments = bytearray(code.co_code[1::2])
        self.positions: list[Position] = list(code.co_positions())
        self.kept = bytearray([1]) * len(self.arguments)
        self.stack_size, self.constants = code.co_stacksize, code.co_consts
        self.jumps = [(index, self._target(index)) for index in self._find(JUMPS)]
        self.handlers_moved: dict[int, int] = {}  # new bounds for entries of the exception table
        self.targets = {target for _, target in self.jumps}

    def _find(self, pattern: re.Pattern[bytes]) -> list[int]:
        return [found.start() for found in pattern.finditer(self.operations, 0, len(self.arguments))]

    def _start(self, index: int) -> int:
        while self.operations[index - 1] == EXTENDED_ARG:
            index -= 1
        return index

    def _end(self, index: int) -> int:
        index += 1
        while self.operations[index] == CACHE:
            index += 1
        return index

    def _argument(self, index: int) -> int:
        return int.from_bytes(self.arguments[self._start(index) : index + 1])

    def _target(self, index: int) -> int:
        return self._end(index) + self._argument(index) * (-1 if self.operations[index] in BACKWARD else 1)

    def _beside(self, index: int, step: int, expected: str = "") -> int:
        index += step
        while self.operations[index] in (CACHE, NOP, EXTENDED_ARG):
            index += step
        if expected and self.operations[index] != opmap[expected]:
            raise AssertionError(f"expected {expected}, not {dis.opname[self.operations[index]]}")
        return index

    def _delete(self, index: int) -> None:
        start, end = self._start(index), self._end(index)
        self.kept[start:end] = bytes(end - start)

    def _replace(self, index: int, name: str, argument: int = 0) -> None:
        self._delete(index)
        self._write(index, name, argument)

    def _write(self, index: int, name: str, argument: int) -> int:
        """Write over a deleted instruction and its cache, and return where the next one would go."""
        *prefixes, low = argument.to_bytes((argument.bit_length() + 7) // 8 or 1)
        for step in [*((EXTENDED_ARG, high) for high in prefixes), (opmap[name], low)]:
            self.kept[index], self.operations[index], self.arguments[index] = 1, *step
            index += 1
        return index

    def _place(self, index: int, position: Position) -> None:
        start, end = self._start(index), self._end(index)
        self.positions[start:end] = [position] * (end - start)

    def replace_markers(self) -> None:
        names = self.code.co_names
        found = [
            (index, names[self._argument(index) >> versions.ATTRIBUTE_FLAG_BITS]) for index in self._find(ATTRIBUTES)
        ]
        for index, marker in found:
            if marker[0] == "<":
                if self.operations[index] != LOAD_ATTR or self.arguments[index] & versions.ATTRIBUTE_FLAG_BITS:
                    raise AssertionError(f"{marker} was compiled as a method")
                if OWNING:
                    self._own_operand(index)
                marker, _, position = marker.partition("@")
                if position:
                    self.positions[index] = tuple(map(int, position.split(",")))  # type: ignore[assignment]
                self._delete(index)
                self._replace_marker(index, marker)
        if markers.EARLY in names:
            self._open_early()

    def _own_operand(self, index: int) -> None:
        """A marker uses its operand up, so the compiler may have borrowed it. The next user might keep it."""
        before = self._beside(index, -1)
        if self.operations[before] in MAKERS:
            return
        # After `:=`, say, it may come from any load of this block. Nothing is borrowed from one block to the next.
        first = before if self.operations[before] in OWNING else max(at for at in (0, *self.targets) if at <= index)
        for load in range(first, index):
            self.operations[load] = OWNING.get(self.operations[load], self.operations[load])

    def _open_early(self) -> None:
        """Move the first `iter` ahead of the making of the generator, where 3.15 has it in a generator expression."""
        start = self.operations.index(opmap["RETURN_GENERATOR"])
        resume = self._beside(self._beside(start, 1, "POP_TOP"), 1, "RESUME")
        load = self._beside(resume, 1, "LOAD_FAST")
        end = self._end(self.operations.index(opmap["GET_ITER"], load))
        for units in (self.operations, self.arguments, self.positions, self.kept):
            units[start:end] = units[load:end] + units[start:load]  # type: ignore[operator, assignment]
        self.handlers_moved = dict.fromkeys(range(resume, end), resume + end - load)

    def _replace_marker(self, index: int, marker: str) -> None:
        after = self._beside(index, 1)
        match marker:
            case markers.ITER | markers.NEXT:
                step = opmap["GET_ITER" if marker == markers.ITER else "FOR_ITER"]
                self._place(self.operations.index(step, index), self.positions[index])
            case markers.ITER_NOW:
                self._replace(index, "GET_ITER")
            case markers.OPENED:
                opening = self.operations.index(opmap["GET_ITER"], index)
                self._delete(opening)
                if versions.ITERATORS_TAKE_TWO_SLOTS:
                    self._replace(opening, "PUSH_NULL")
            case markers.CELL if self.operations[after] == opmap["STORE_DEREF"]:
                self._replace(index, "STORE_FAST", self._argument(after))
                self.operations[after] = opmap["MAKE_CELL"]
            case markers.RAW | markers.UNSET:
                if self.operations[after] == opmap["STORE_DEREF"]:
                    self.operations[after] = opmap["STORE_FAST"]
                if marker == markers.UNSET:
                    self._replace(self._beside(index, -1), "PUSH_NULL")
            case markers.APPEND | markers.ADD | markers.PUT:
                self._delete(self._beside(index, -1, "BUILD_LIST"))
                self._replace(index, ADDERS[marker], 1)
            case markers.TUPLE:
                self._replace(index, *LIST_TO_TUPLE)
            case markers.OPAQUE if (
                self.operations[after] == TO_BOOL and self.operations[self._beside(index, -1)] in TESTS
            ):
                # The operand is a bool already, unless another one jumps in.
                if self.targets.isdisjoint(range(self._beside(index, -1) + 1, after + 1)):
                    self._delete(after)
            case markers.SET:
                self.operations[self._beside(index, -1, "BUILD_LIST")] = opmap["BUILD_SET"]
            case markers.FORWARD:
                self._delete(self._beside(self._beside(index, -1), -1, "BUILD_MAP"))
                self._delete(self._beside(index, 1, "DICT_MERGE"))
            case markers.HOLD:
                self._delete(self._beside(index, 1, "POP_TOP"))
                self.stack_size += 1
            case markers.TAKE:
                self._delete(self._beside(index, -1))
            case _ if marker.startswith(markers.MOVE):
                if len(self.constants) == len(self.code.co_consts):
                    self.constants += (None,)
                    self.stack_size += 1
                slot = self.code.co_varnames.index(marker[:-1].partition(" ")[2])
                self._write(self._write(index, "LOAD_CONST", len(self.constants) - 1), "STORE_FAST", slot)
            case _ if marker.startswith(markers.PUSH):
                _, name, depth = marker[:-1].split()
                self._delete(self._beside(index, -1, "BUILD_LIST"))
                self._delete(self._beside(index, 1, "POP_TOP"))
                self._replace(index, ADDERS[name], int(depth))

    def defer_cells(self, deferred: set[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Make these cell variables ordinary slots, which get their cells from markers. Call before replacing those."""
        code = self.code
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        moved = tuple(name for name in cells if name in deferred)
        if len(moved) != len(deferred.intersection(code.co_cellvars)):
            raise Declined("a comprehension shares a slot with a cell")
        if (
            list(moved) != cells[: len(moved)]
            and len(code.co_varnames) >> 8 != len(code.co_varnames) + len(cells) - 1 >> 8
        ):
            raise Declined("renumbering its cells would change the length of instructions")
        if moved:
            order = [*moved, *(name for name in cells if name not in deferred)]
            base = len(code.co_varnames)
            slots = {base + old: base + order.index(name) for old, name in enumerate(cells)}
            for index in self._find(SLOTS):
                if (slot := slots.get(self._argument(index))) is not None:
                    self.arguments[index] = slot & 255
                    if self.operations[index] == opmap["MAKE_CELL"] and slot < base + len(moved):
                        self._delete(index)
        return code.co_varnames + moved, tuple(name for name in code.co_cellvars if name not in moved)

    def delete_nops(self) -> None:
        # Up to 3.12 an interrupt at a backward jump is handled as if it were raised just before the jump's target.
        loop_heads = {target for index, target in self.jumps if target <= index}
        for index in self._find(NOPS):
            if index + 1 not in loop_heads:
                self.kept[index] = 0

    def close_gaps(self) -> tuple[bytes, list[Position], bytes]:
        """The code, the position of each unit, and the exception table."""
        moved = [0, *accumulate(self.kept)]
        for index, target in self.jumps:
            start = self._start(index)
            distance = abs(moved[target] - moved[self._end(index)])
            self.arguments[start : index + 1] = distance.to_bytes(index + 1 - start)
        code = bytearray(2 * moved[-1])
        code[::2] = bytes(compress(self.operations, self.kept))
        code[1::2] = bytes(compress(self.arguments, self.kept))
        table = bytearray()
        numbers = _read_numbers(self.code.co_exceptiontable)
        for start, size, target, depth in zip(numbers, numbers, numbers, numbers, strict=True):
            start, end = (self.handlers_moved.get(bound, bound) for bound in (start, start + size))
            if size := moved[end] - moved[start]:
                entry = bytearray().join(map(_write_number, (moved[start], size, moved[target], depth)))
                entry[0] |= 128
                table += entry
        return bytes(code), list(compress(self.positions, self.kept)), bytes(table)


def _read_numbers(table: bytes) -> Iterator[int]:
    number = 0
    for byte in table:
        number = number << 6 | byte & 63
        if not byte & 64:
            yield number
            number = 0


def _write_number(number: int) -> bytes:
    shifts = range((max(number.bit_length(), 1) - 1) // 6 * 6, -1, -6)
    return bytes(number >> shift & 63 | (64 if shift else 0) for shift in shifts)


def line_table(first_line: int, runs: Iterable[tuple[Position, int]]) -> bytes:
    table: list[int] = []
    for position, units in runs:
        table += entries(units, first_line, position)
        first_line = first_line if position[0] is None else position[0]
    return bytes(table)
