"""Finds what would crash the interpreter, or mislead a handler or a traceback, in code that has been edited.

CPython runs bytecode on trust. These checks run for users too, so they read the bytes directly: `dis` alone would take
longer than they do.
"""

from types import CodeType

from cellopt.analysis.module import nested_code
from cellopt.emit.verify import shape
from cellopt.emit.verify.flow import Flow
from cellopt.emit.verify.listing import Fault, Listing
from cellopt.emit.verify.locations import position_faults
from cellopt.emit.verify.regions import handler_faults


def faults(code: CodeType, plain: CodeType | None = None) -> list[str]:
    """What is wrong with `code`, leaving aside the code nested in it.

    `plain` is what CPython made of the same function. Its own oddities in names and positions are excused.
    """
    found: list[str] = []
    try:
        listing = Listing(code)
        found += shape.argument_faults(listing)
        if found:
            return found  # the other checks index by these arguments
        flow = Flow(listing)
        found += shape.name_faults(listing, plain)
        found += shape.prologue_faults(listing)
        found += shape.neighbour_faults(listing)
        found += handler_faults(listing)
        flow.follow()
        found += position_faults(flow, plain)
    except Fault as fault:
        found.append(str(fault))
    return found


def nested_faults(code: CodeType, plain: CodeType | None = None) -> list[str]:
    """The faults of `code` and of all code in it, each after its function's name and line.

    What is the same as in `plain` is passed over, since CPython's own exception tables have gaps.
    """
    originals = list(nested_code(plain)) if plain else []
    unedited = set(map(_edited_parts, originals))
    by_place = {(each.co_qualname, each.co_firstlineno): each for each in originals}
    return [
        f"{each.co_qualname}, line {each.co_firstlineno}: {fault}"
        for each in nested_code(code)
        if _edited_parts(each) not in unedited
        for fault in faults(each, by_place.get((each.co_qualname, each.co_firstlineno)))
    ]


def _edited_parts(code: CodeType) -> tuple[object, ...]:
    closures = tuple(value.co_freevars for value in code.co_consts if isinstance(value, CodeType))
    tables = code.co_code, code.co_exceptiontable, code.co_linetable
    return *tables, code.co_varnames, code.co_cellvars, code.co_freevars, code.co_stacksize, code.co_flags, closures
