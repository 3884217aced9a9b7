"""Checks that a traceback can point at each instruction."""

import re
from collections.abc import Iterator
from itertools import starmap
from operator import gt
from types import CodeType

from cellopt.emit.verify.flow import Flow

# CPython gives these no position where they belong to no one line, as at the end of `except ... as name` or `except*`.
MAY_BE_NOWHERE = {
    *("RERAISE", "DELETE_FAST", "DELETE_DEREF", "DELETE_NAME", "DELETE_GLOBAL", "STORE_NAME", "STORE_GLOBAL"),
    *("JUMP_BACKWARD", "LIST_APPEND", "PREP_RERAISE_STAR", "CALL_INTRINSIC_2", "RESUME"),
    *("BUILD_MAP", "MAP_ADD"),  # in a call with very many keywords
}

# The columns of the entries that start and end on one line (InternalDocs/code_objects.md). The short forms and the
# end line are written as distances, so they cannot run backwards. Reading all of `co_positions` takes twice as long.
NUMBER = rb"[\x40-\x7f]*[\x00-\x3f]"  # its low digits come first
ONE_LINE_COLUMNS = re.compile(rb"[\xd0-\xe7](.)(.)", re.DOTALL)
LONG_COLUMNS = re.compile(rb"[\xf0-\xf7]%s\x00(%s)(%s)" % (NUMBER, NUMBER, NUMBER))


def position_faults(flow: Flow, plain: CodeType | None) -> Iterator[str]:
    listing, code = flow.listing, flow.code
    lines = list(code.co_lines())
    covered = lines[-1][1] // 2 if lines else 0
    if covered != len(listing.words):
        yield f"the location table covers {covered} code units of {len(listing.words)}"
        return
    for start, end, line in lines:
        if line is None:
            for unit in filter(listing.operations.__getitem__, range(start // 2, end // 2)):  # all but the caches
                step = listing.step(unit)
                if step.raises and step.name not in MAY_BE_NOWHERE and not flow.is_unwinding(unit):
                    yield listing.describe(unit, "can raise, but has no position")
        elif line < 0:
            yield listing.describe(start // 2, f"is on line {line}")
    if _has_reversed_columns(code.co_linetable):
        reported = set(plain.co_positions() if plain else ())
        for unit, position in enumerate(code.co_positions()):
            line, end_line, column, end_column = position
            if line == end_line and (column or 0) > (end_column or 0) and position not in reported:
                reported.add(position)
                yield listing.describe(unit, f"has the position {position}, which ends before it starts")


def _has_reversed_columns(table: bytes) -> bool:
    return any(starmap(gt, ONE_LINE_COLUMNS.findall(table))) or any(
        (len(start), start[::-1]) > (len(end), end[::-1]) for start, end in LONG_COLUMNS.findall(table)
    )
