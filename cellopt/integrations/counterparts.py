"""Finds the optimized counterpart of code that Python has compiled already."""

import _imp
import sys

from cellopt.hook.sets import set_constants, with_set_constants

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType

    from cellopt.options import Options

Code = type(set_constants.__code__)
IS_FUNCTION = 1  # CO_OPTIMIZED
KIND = 0x2AC  # the flags for `*args`, `**kwargs`, generators and coroutines


class Counterparts:
    """The functions of one source. `as_written` holds what that source compiles to, whole or a statement at a time."""

    def __init__(self, plain: "CodeType", optimized: "CodeType", as_written: "Iterable[CodeType]") -> None:
        self.written = {code for unit in as_written for code in nested(unit)}
        self.pairs: dict[object, list[tuple[CodeType, CodeType]]] = {}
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
                copies.setdefault(_place(code), []).append(code)
            for code in nested(before):
                self.pairs.setdefault(_place(code), []).extend((code, copy) for copy in copies.get(_place(code), ()))

    def of(self, code: "CodeType") -> "CodeType | None":
        """What can stand in for `code`, which must be in `written`. None if there is no one such code object."""
        pairs = self.pairs.get(_place(code), [])
        if len(pairs) > 1:  # lambdas on one line
            pairs = [(before, after) for before, after in pairs if before == code]
        if len(pairs) != 1 or _interface(pairs[0][1]) != _interface(code):
            return None
        before, after = pairs[0]
        if after == before:
            return code
        sets = set_constants(code)
        return with_set_constants(after, sets) if sets else after


def nested(code: "CodeType") -> "list[CodeType]":
    """As `analysis.module.nested_code`, which a cached start must not import."""
    found = [code]
    for outer in found:
        found += [constant for constant in outer.co_consts if type(constant) is Code]
    return found


def plain_counterpart(code: "CodeType") -> "CodeType | None":
    """What the source file of optimized `code` compiles to, if just one code object there can stand in for it."""
    from cellopt.quiet import compile_quietly

    try:
        with open(code.co_filename, "rb") as file:
            plain = compile_quietly(file.read(), 0)
    except (OSError, SyntaxError):
        return None
    _imp._fix_co_filename(plain, code.co_filename)  # type: ignore[attr-defined]
    found = [other for other in nested(plain) if (_place(other), _interface(other)) == (_place(code), _interface(code))]
    return found[0] if len(found) == 1 else None


def optimize_here(source: str, plain: "CodeType", options: "Options") -> "CodeType":
    """For a source that is no file, and so has no cache; `plain` may have been compiled with flags."""
    from cellopt.hook.miss import report
    from cellopt.pipeline import optimize
    from cellopt.runtime.link import link

    try:
        result = optimize(source, plain, options, sys.flags.optimize)
    except Exception as error:
        report(plain.co_filename, [("<module>", 1, repr(error))])
        return plain
    report(plain.co_filename, [(function, line, error) for function, line, error in result.failures])
    return link(result.blueprint)


def _place(code: "CodeType") -> tuple[str, int]:
    return code.co_qualname, code.co_firstlineno


def _interface(code: "CodeType") -> tuple[object, ...]:
    """What the function object around it, with its cells and defaults, relies on."""
    named, kind = code.co_argcount + code.co_kwonlyargcount, code.co_flags & KIND
    return code.co_freevars, code.co_varnames[:named], code.co_argcount, code.co_posonlyargcount, kind
