"""What the code of a module or a class passes to calls, read from its instructions and their positions."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from opcode import opmap
from types import CodeType
from typing import Any

from cellopt.analysis.instructions import LOAD_ATTR, LOAD_CONST, LOAD_GLOBAL, Instructions

CALLS = [opmap[name] for name in ("CALL", "CALL_KW", "CALL_FUNCTION_EX") if name in opmap]
LOADS, STORES = (opmap["LOAD_NAME"], LOAD_GLOBAL), (opmap["STORE_NAME"], opmap["STORE_GLOBAL"])


class Passing:
    def __init__(self, code: CodeType) -> None:
        self.body, self.positions = Instructions(code), list[Any](code.co_positions())
        calls = (self.positions[index] for operation in CALLS for index in self.body.find(operation))
        spans = sorted(((call[0], call[2]), (call[1], call[3])) for call in calls if None not in call)
        self._starts = [start for start, _ in spans]
        self._furthest_ends = list(accumulate((end for _, end in spans), max))

    def is_argument(self, position: Any) -> bool:
        """It is inside a call, and starts none, as a callee would."""
        line, end_line, column, end_column = position
        earlier = 0 if None in position else bisect_right(self._starts, (line, column))
        if not earlier or self._starts[earlier - 1] == (line, column):
            return False
        return bool((end_line, end_column) <= self._furthest_ends[earlier - 1])

    def is_passed(self, constant: int) -> bool:
        """The next variable that is assigned after this constant is loaded, and so may hold it, is an argument."""
        following = bisect_right(self._stores, self._loaded_at.get(constant, len(self.positions)))
        return following < len(self._stores) and self.body.name(self._stores[following]) in self._passed_names

    @cached_property
    def _loaded_at(self) -> dict[int, int]:
        return {self.body.argument(index): index for index in self.body.find(LOAD_CONST)}

    @cached_property
    def _stores(self) -> list[int]:
        return sorted(index for operation in STORES for index in self.body.find(operation))

    @cached_property
    def _passed_names(self) -> set[str]:
        loads = (index for operation in LOADS for index in self.body.find(operation))
        whole = (index for index in loads if self.body.operations[self.body.after(index, True)] != LOAD_ATTR)
        return {self.body.name(index) for index in whole if self.is_argument(self.positions[index])}
