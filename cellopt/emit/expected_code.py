"""Puts into each guard the code object that it expects. `marshal` keeps that the same object as the function's own."""

from collections.abc import Callable
from types import CodeType

from cellopt import limits
from cellopt.rewrite.core.bindings import ExpectedCode


class Expectations:
    def __init__(self, code_of: Callable[[object], CodeType | None]) -> None:
        """`code_of` gives the code that a definition has in the end, but with its own guards not yet filled in."""
        self.code_of = code_of
        # By address: the code as it was, which keeps the address in use; filled in; and how many objects that holds.
        self.done: dict[int, tuple[CodeType, CodeType | None, int]] = {}

    def filled(self, code: CodeType) -> CodeType:
        return self._fill(code)[0] or code

    def _fill(self, code: CodeType) -> tuple[CodeType | None, int]:
        """None while `code` is being filled in: two functions cannot hold each other's code."""
        if id(code) not in self.done:
            self.done[id(code)] = code, None, 0
            constants, weight, has_changed = list(code.co_consts), 1, False
            for index, constant in enumerate(code.co_consts):
                if type(constant) is CodeType:
                    constants[index], held = self._fill(constant)
                elif type(constant) is ExpectedCode:
                    expected = self.code_of(constant.of)
                    constants[index], held = self._fill(expected) if expected else (None, 0)
                    if held > limits.EXPECTED_CODE_OBJECTS:
                        constants[index], held = None, 0  # no function has this as its code, so the fallback runs
                else:
                    continue
                weight, has_changed = weight + held, has_changed or constants[index] is not constant
            self.done[id(code)] = code, code.replace(co_consts=tuple(constants)) if has_changed else code, weight
        return self.done[id(code)][1:]
