"""Puts back the traceback entries of inlined code. Runs only while an exception is being handled."""

from itertools import islice
from marshal import loads
from sys import _getframe, exc_info

from cellopt.runtime import positions
from cellopt.runtime.originals import TYPE, by_value, original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

# How far to go with the handler's own frame, when that is an inlined one.
BELOW = 0  # not at all
ENTER = 1  # it is about to catch the exception
LEAVE = 2  # the exception is leaving it


def _stub() -> "Iterator[None]":
    yield


def _traceback_type() -> "Any":
    try:
        raise original("Exception")
    except BaseException as error:
        return TYPE(error.__traceback__)


STUB = _stub.__code__
Function, Traceback, Bytes = TYPE(_stub), _traceback_type(), TYPE(b"")
Stop, Converted = original("StopIteration"), original("RuntimeError")
set_traceback = original("BaseException").with_traceback
entries = by_value(positions.entries)


@by_value
def position_at(frame: "FrameType", offset: int) -> "Any":
    return islice(frame.f_code.co_positions(), offset // 2, None).__next__()


@by_value
def stand_in(frame: "FrameType", offset: int, names: "tuple[str, str, int]", below: "Any") -> "Any":
    """The entry of an inlined function: a generator that never starts, with all of its code at one position."""
    name, qualname, first_line = names
    position = position_at(frame, offset)
    code = STUB.replace(
        co_name=name,
        co_qualname=qualname,
        co_filename=frame.f_code.co_filename,
        co_firstlineno=first_line,
        co_linetable=Bytes(entries(STUB.co_code.__len__() // 2, first_line, position)),
    )
    return Traceback(below, Function(code, frame.f_globals)().gi_frame, 0, position[0] or first_line)


@by_value
def restore(table: bytes, own: int, mode: int) -> None:
    """Replace the newest entry, the caller's, by one for each inlined frame out to `own`."""
    frame = _getframe(1)
    _, error, newest = exc_info()
    spans, inlined = loads(table)
    below: Any = newest
    offset, tag = None, own
    if newest is not None and newest.tb_frame is frame:
        below, offset, tag = newest.tb_next, newest.tb_lasti, 0
        for start, spanned in spans:
            if start <= offset:
                tag = spanned
    elif mode != LEAVE:
        return
    raised = error
    while tag and (tag != own or mode):
        caller, call_offset, names, kind = inlined[tag]
        if offset is not None:
            below = stand_in(frame, offset, names, below)
        if tag == own and mode == ENTER:
            offset = None
            break
        if kind and Stop in TYPE(raised).__mro__:
            set_traceback(raised, below)
            raised, below = Converted(kind + " raised StopIteration"), None
            raised.__cause__ = error
        mode = BELOW if tag == own else mode
        own = caller if tag == own else own
        offset, tag = call_offset, caller
    if offset is not None:
        below = Traceback(below, frame, offset, position_at(frame, offset)[0] or frame.f_lineno)
    set_traceback(raised, below)
    if raised is not error:
        try:
            raise raised  # type: ignore[misc]
        finally:
            raised = error = below = newest = frame = None  # type: ignore[assignment]  # no cycle through this frame


@by_value
def trim() -> None:
    """Drop the two entries that `restore` added by raising."""
    _, error, newest = exc_info()
    if newest and newest.tb_next:
        set_traceback(error, newest.tb_next.tb_next)
