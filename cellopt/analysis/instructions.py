"""Reads facts straight from plain bytecode, which is many times quicker than `dis` or a syntax tree."""

from collections.abc import Iterator
from opcode import opmap
from types import CodeType
from typing import Any, NamedTuple

from cellopt import versions

# As in `inspect`, which is slow to import.
CO_OPTIMIZED, CO_VARARGS, CO_VARKEYWORDS = 0x1, 0x4, 0x8
CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR = 0x20, 0x80, 0x200
CO_NESTED = 0x10

CACHE, EXTENDED_ARG, LOAD_CONST = opmap["CACHE"], opmap["EXTENDED_ARG"], opmap["LOAD_CONST"]
IMPORT_NAME, LOAD_ATTR, LOAD_GLOBAL = opmap["IMPORT_NAME"], opmap["LOAD_ATTR"], opmap["LOAD_GLOBAL"]
BACKWARD_JUMPS = [
    code
    for name, code in opmap.items()
    if "BACKWARD" in name and code < 256 and "INTERRUPT" not in name and "INSTRUMENTED" not in name
]
NAME_FLAG_BITS = {LOAD_GLOBAL: 1, IMPORT_NAME: versions.IMPORT_FLAG_BITS, LOAD_ATTR: versions.ATTRIBUTE_FLAG_BITS}


class Instructions:
    """The instructions of one code object. An index counts two-byte units, as `co_positions` does."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.operations = code.co_code[::2]

    def find(self, operation: int) -> Iterator[int]:
        index = self.operations.find(operation)
        while index >= 0:
            yield index
            index = self.operations.find(operation, index + 1)

    def before(self, index: int) -> int:
        index -= 1
        while index > 0 and self.operations[index] in (CACHE, EXTENDED_ARG):
            index -= 1
        return index

    def after(self, index: int, skips_prefix: bool = False) -> int:
        """Where the next instruction starts; with `skips_prefix`, past its EXTENDED_ARG."""
        index += 1
        while self.operations[index : index + 1] in (bytes([CACHE]), bytes([EXTENDED_ARG if skips_prefix else CACHE])):
            index += 1
        return index

    def constant(self, index: int) -> Any:
        """From 3.14, a small number is the argument itself."""
        argument = self.argument(index)
        return self.code.co_consts[argument] if self.operations[index] == LOAD_CONST else argument

    def argument(self, index: int) -> int:
        high = self.argument(index - 1) << 8 if index and self.operations[index - 1] == EXTENDED_ARG else 0
        return high | self.code.co_code[2 * index + 1]

    def name(self, index: int) -> str:
        return self.code.co_names[self.argument(index) >> NAME_FLAG_BITS.get(self.operations[index], 0)]

    def names(self, *operations: int) -> list[str]:
        """The name of each instruction that is one of `operations`."""
        return [self.name(index) for operation in operations for index in self.find(operation)]

    def method_loads(self) -> Iterator[int]:
        """The lookups of attributes that are then called, unless they are those of an imported name."""
        if not versions.ATTRIBUTE_FLAG_BITS:
            return self.find(opmap["LOAD_METHOD"])
        return (index for index in self.find(LOAD_ATTR) if self.argument(index) & 1)

    def imported(self, index: int) -> "Import":
        """What the `IMPORT_NAME` at `index` imports. The two instructions before it push its level and its names."""
        names = self.before(index)
        dots = self.constant(self.before(names))
        members = self.code.co_consts[self.argument(names)] if self.operations[names] == LOAD_CONST else None
        return Import("." * dots + self.name(index), members or ())


class Import(NamedTuple):
    module: str  # with leading dots if it is relative
    members: tuple[str, ...]  # empty unless it is a `from` import


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def nested_code(code: CodeType) -> list[CodeType]:
    """`code` and all the code inside it."""
    found = [code]
    for outer in found:
        found += inner_code(outer)
    return found
