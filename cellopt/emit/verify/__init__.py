"""Finds what would crash the interpreter, or mislead a handler or a traceback, in code that has been edited.

CPython runs bytecode on trust. These checks run for users too, so they read the bytes directly: `dis` alone would take
longer than they do.
"""

from types import CodeType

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
