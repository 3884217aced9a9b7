"""Puts back the traceback entries of inlined code. Runs only while an exception is being handled."""

from itertools import islice
from marshal import loads
from sys import _getframe, exc_info, exception, getrefcount

from cellopt.runtime import positions
from cellopt.runtime.helpers import Site
from cellopt.runtime.originals import TYPE, by_value, original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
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
Stop, Converted, Closing = original("StopIteration"), original("RuntimeError"), original("GeneratorExit")
set_traceback = original("BaseException").with_traceback
entries = by_value(positions.entries)
PLANS = Site()  # by all that decides them; a copy in another process starts empty


@by_value
def position_at(code: "CodeType", offset: int) -> "Any":
    return islice(code.co_positions(), offset // 2, None).__next__()


@by_value
def stand_in(code: "CodeType", offset: int, names: "tuple[str, str, int]") -> "tuple[CodeType, int]":
    """For the entry of an inlined function: a generator that never starts, with all of its code at one position."""
    name, qualname, first_line = names
    position = position_at(code, offset)
    stub = STUB.replace(
        co_name=name,
        co_qualname=qualname,
        co_filename=code.co_filename,
        co_firstlineno=first_line,
        co_linetable=Bytes(entries(STUB.co_code.__len__() // 2, first_line, position)),
    )
    return stub, position[0] or first_line


@by_value
def plan(code: "CodeType", table: bytes, offset: "int | None", own: int, mode: int) -> "Any":
    """The inlined frames that an error at `offset` passes, innermost first, and the real frame's offset and line."""
    spans, inlined = loads(table)
    tag = own if offset is None else 0
    for start, spanned in spans:
        if offset is not None and start <= offset:
            tag = spanned
    steps: list[Any] = []
    while tag and (tag != own or mode):
        caller, call_offset, names, kind = inlined[tag]
        stub, line = (None, 0) if offset is None else stand_in(code, offset, names)
        if tag == own and mode == ENTER:
            return [*steps, (stub, line, "")], None, 0
        steps.append((stub, line, kind))
        is_done, offset, tag = tag == own, call_offset, caller
        if is_done:
            break
    return steps, offset, 0 if offset is None else position_at(code, offset)[0] or code.co_firstlineno


@by_value
def restore(table: bytes, own: int, mode: int, depth: int = 1) -> None:
    """Replace the newest entry, the caller's, by one for each inlined frame out to `own`.

    `table` is marshalled, and followed by one bit for each code unit, from the end: whether it is inlined.
    """
    frame: Any = _getframe(depth)
    error: Any
    below: Any
    _, error, below = exc_info()
    offset = None
    if below is not None and below.tb_frame is frame:
        offset = below.tb_lasti
        if not (mode or table[~(offset >> 4)] >> (offset >> 1 & 7) & 1):
            return
        below = below.tb_next
    elif mode != LEAVE:
        return
    code = frame.f_code
    key = table, code.co_linetable, code.co_firstlineno, code.co_filename, offset, own, mode
    plans = PLANS.value or PLANS.table()
    steps, offset, line = plans.get(key) or plans.setdefault(key, plan(code, table, offset, own, mode))
    if not steps:
        return
    raised, is_closing = error, below is None and TYPE(error) is Closing
    for stub, stub_line, kind in steps:
        if stub and not (is_closing and kind == "coroutine"):  # closing raises anew in each coroutine
            below = Traceback(below, Function(stub, frame.f_globals)().gi_frame, 0, stub_line)
        if kind and Stop in TYPE(raised).__mro__:
            set_traceback(raised, below)
            raised, below = Converted(kind + " raised StopIteration"), None
            raised.__cause__ = error
    set_traceback(raised, below if offset is None else Traceback(below, frame, offset, line))
    if raised is not error:
        try:
            raise raised
        finally:
            raised = error = below = frame = None  # no cycle through this frame


def _references_to_caught() -> int:
    try:
        raise Stop
    except Stop:
        return getrefcount(exception())


UNHELD = _references_to_caught()


@by_value
def restore_if_held(table: bytes, own: int) -> None:
    """For a handler that drops the exception, which is then seen again only if something else refers to it."""
    if getrefcount(exception()) != UNHELD:
        restore(table, own, ENTER, 2)


@by_value
def trim() -> None:
    """Drop the two entries that `restore` added by raising."""
    _, error, newest = exc_info()
    if newest and newest.tb_next:
        set_traceback(error, newest.tb_next.tb_next)
