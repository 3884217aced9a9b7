"""Verifies all the code of an optimized module."""

from types import CodeType

from cellopt.analysis.module import nested_code
from cellopt.emit.verify import faults
from cellopt.toplevel.splice import kinds_of


def nested_faults(code, plain):
    """The faults of `code` and of all code in it, each after its function's name and line.

    What is the same as in `plain` is passed over, since CPython's own exception tables have gaps.
    """
    originals = nested_code(plain)
    unedited = set(map(_edited_parts, originals))
    by_place = {(each.co_qualname, each.co_firstlineno): each for each in originals}
    found = []
    for each in nested_code(code):
        original = by_place.get((each.co_qualname, each.co_firstlineno))
        if _edited_parts(each) not in unedited and (own := faults(each, original)):
            if not original or kinds_of(own) - kinds_of(faults(original, original)):
                found += [f"{each.co_qualname}, line {each.co_firstlineno}: {fault}" for fault in own]
    return found


def _edited_parts(code):
    closures = tuple(value.co_freevars for value in code.co_consts if isinstance(value, CodeType))
    tables = code.co_code, code.co_exceptiontable, code.co_linetable
    return *tables, code.co_varnames, code.co_cellvars, code.co_freevars, code.co_stacksize, code.co_flags, closures
