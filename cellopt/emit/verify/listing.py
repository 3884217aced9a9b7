"""A code object, read once for all the checks. Places in it are counted in code units."""

import opcode
import re
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from types import CodeType
from typing import NamedTuple

from cellopt.emit.instructions import EXTENDED_ARG, JUMPS, OPCODES, exception_entries
from cellopt.emit.verify.steps import Step

CACHE = OPCODES["CACHE"]
STEPS: dict[int, Step] = {}  # by word; shared by all code, as working a step out costs as much as following thirty


class Fault(Exception):
    """Something is so wrong that the check cannot go on."""


class Entry(NamedTuple):
    """An entry of the exception table."""

    start: int
    end: int
    target: int
    depth: int
    pushes_offset: bool


def any_of(names: Iterable[str]) -> bytes:
    """A regular expression for one of these opcodes. Those that this version lacks are left out."""
    numbers = bytes(OPCODES[name] for name in names if name in OPCODES)
    return b"[" + re.escape(numbers) + b"]" if numbers else b"(?!)"


PREFIX, JUMP = re.compile(any_of(["EXTENDED_ARG"])), re.compile(any_of(JUMPS))


class Listing:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.operations = code.co_code[::2]
        # A word is an opcode, with its whole argument above it.
        self.words = words = _words(code.co_code)
        for prefix in PREFIX.finditer(self.operations, 0, len(words) - 1):
            words[prefix.end()] |= words[prefix.start()] >> 8 << 16
        self.distinct_words = set(words)
        for word in self.distinct_words.difference(STEPS):
            STEPS[word] = _step(word)
        self.targets: dict[int, int] = {}  # by jump
        for jump in JUMP.finditer(self.operations):
            unit = jump.start()
            self.targets[unit] = unit + STEPS[words[unit]].distance
        self.entries = list(map(Entry._make, exception_entries(code)))
        self._starts = [entry.start for entry in self.entries]
        cells = tuple(name for name in code.co_cellvars if name not in code.co_varnames)
        self.slot_names = code.co_varnames + cells + code.co_freevars

    def step(self, unit: int) -> Step:
        return STEPS[self.words[unit]]

    def entry(self, unit: int) -> Entry | None:
        """The entry that covers this place."""
        index = bisect_right(self._starts, unit)
        return self.entries[index - 1] if index and unit < self.entries[index - 1].end else None

    def before(self, unit: int) -> int:
        """The instruction before this one, or -1."""
        unit -= 1
        while unit >= 0 and self.operations[unit] in (CACHE, EXTENDED_ARG):
            unit -= 1
        return unit

    def after(self, unit: int) -> int:
        """The instruction after this one, or the end."""
        unit += 1
        while unit < len(self.operations) and self.operations[unit] in (CACHE, EXTENDED_ARG):
            unit += 1
        return unit

    def empties_new_cell(self, unit: int) -> bool:
        """The MAKE_CELL here only serves to let go of the slot's old cell."""
        following = self.step(min(self.after(unit), len(self.words) - 1))
        return following.name == "DELETE_DEREF" and following.slot == self.step(unit).slot

    def starts_instruction(self, unit: int) -> bool:
        operations = self.operations
        return 0 <= unit < len(operations) and operations[unit] != CACHE and operations[unit - 1] != EXTENDED_ARG

    def describe(self, unit: int, problem: str) -> str:
        """A fault of the instruction at this place, with the offset that `dis` shows."""
        return f"{opcode.opname[self.operations[unit]]} at offset {2 * unit} {problem}"


def _words(raw: bytes) -> list[int]:
    words = array("H", raw)
    if sys.byteorder == "big":
        words.byteswap()
    return words.tolist()


def _step(word: int) -> Step:
    name, argument = opcode.opname[word & 255], word >> 8
    try:
        return Step(name, argument)
    except (KeyError, IndexError, ValueError):
        raise Fault(f"{name} {argument} is no instruction of this Python") from None
