"""Finds the optimized counterpart of code that Python has compiled already."""

from cellopt.hook.codes import Code, interface, nested, place
from cellopt.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType

    from cellopt.hook.settings import Settings

IS_FUNCTION = 1  # CO_OPTIMIZED
# These passes change the parameters of a module's functions, which a function that exists already has defaults for.
NEED_WHOLE_MODULE = frozenset(["signatures"])


class Counterparts:
    """The functions of one source. `as_written` holds what that source compiles to, whole or a statement at a time."""

    def __init__(self, plain: "CodeType", optimized: "CodeType", as_written: "Iterable[CodeType]") -> None:
        self.written = {code for unit in as_written for code in nested(unit)}
        self.pairs: dict[object, list[tuple[CodeType, CodeType]]] = {}
        self.optimized = optimized
        self.statements: dict[CodeType, CodeType] = {}  # of a cell, where its top level is rewritten
        self._pair(plain, optimized)

    def _pair(self, plain: "CodeType", optimized: "CodeType") -> None:
        """Modules and classes keep their constants in place; inside a function, only a name and a line tell."""
        for before, after in zip(plain.co_consts, optimized.co_consts, strict=True):
            if type(before) is not Code:
                continue
            if not before.co_flags & IS_FUNCTION:
                self._pair(before, after)
                continue
            copies: dict[object, list[CodeType]] = {}
            for code in nested(after):
                copies.setdefault(place(code), []).append(code)
            for code in nested(before):
                self.pairs.setdefault(place(code), []).extend((code, copy) for copy in copies.get(place(code), ()))

    def of(self, code: "CodeType") -> "CodeType | None":
        """What can stand in for `code`, which must be in `written`. None if there is no one such code object.

        It is the very object that guards in the other counterparts expect, even if nothing in it has changed.
        """
        pairs = self.pairs.get(place(code), [])
        if len(pairs) > 1:  # lambdas on one line
            pairs = [(before, after) for before, after in pairs if before == code]
        return pairs[0][1] if len(pairs) == 1 and interface(pairs[0][1]) == interface(code) else None

    def expects_others(self, code: "CodeType", counterpart: "CodeType") -> bool:
        """Whether `counterpart` holds the code of a function outside `code`, as a guard does."""
        return not self.pairs.keys().isdisjoint({*map(place, nested(counterpart))} - {*map(place, nested(code))})


def options_for_functions(settings: "Settings", disable: frozenset[str] = frozenset()) -> Options:
    """The options for code that is swapped in one function at a time."""
    needless = NEED_WHOLE_MODULE if settings.rewrite_signatures else frozenset()
    return Options(settings.options.disable | needless | disable, settings.options.rewrite_signatures)
