"""Puts the entries of inlined code into a traceback. `emit.landing_pads` writes the code that calls this."""

from sys import _getframe, getrefcount

from cellopt.runtime.originals import TYPE, original
from cellopt.runtime.positions import entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

    from cellopt.runtime.positions import Position

    # Name, qualified name, first line, "generator" or "coroutine" or "", variables, how many of those are
    # parameters, and the position of its call.
    Inlined = tuple[str, str, int, str, tuple[str, ...], int, Position]
    # The first kind among the calls that the error leaves; those calls, innermost first, and then the one that catches
    # the error, if it is inlined too; whether it is; how many types its handlers name, if they drop it unseen; and
    # where in the state a variable may be unbound.
    Route = tuple[str, tuple[Inlined, ...], bool, int, tuple[int, ...]]

# A program may have patched or deleted any builtin.
BUILTINS: "Any" = {
    name: original(name)
    for name in "BaseException Exception GeneratorExit NameError RuntimeError StopIteration ValueError "
    "bytes enumerate id issubclass len list range slice tuple".split()
}
__builtins__ = BUILTINS
MOST_PLANS = 2_000  # each keeps a code object alive


def _stand_in(captured: object) -> "Any":
    """A generator that never starts has a frame which holds its arguments and cells, and which outlives it."""

    def generator() -> "Iterator[object]":
        yield captured, "a stand-in for inlined code"

    return generator


def _traceback_type() -> "Any":
    try:
        raise original("Exception")
    except original("Exception") as error:
        return TYPE(error.__traceback__)


STAND_IN, Function, Traceback = _stand_in(None).__code__, TYPE(_stand_in), _traceback_type()
COPY_FREE_VARS, Cell = STAND_IN.co_code[0], TYPE(_stand_in(None).__closure__[0])
_traceback = BUILTINS["BaseException"].__dict__["__traceback__"]  # a subclass may override the attribute
get_traceback, set_traceback = _traceback.__get__, _traceback.__set__
FAILED_LOADS = BUILTINS["NameError"], BUILTINS["ValueError"]
_plans: "dict[Any, Any]" = {}


def unwind(state: "tuple[Any, ...]") -> "BaseException":
    """The error to go on with.

    `state` is the error as it is, the variables of each call on the route, the types that handlers drop, and the route.
    """
    kind, _, _, dropped, _ = state[-1]
    if dropped and getrefcount(state[0]) == 2:  # only `state` has it, so nothing can see its traceback later
        for caught in TYPE(state[0]).__mro__:
            for named in state[-1 - dropped : -1]:
                if named is caught and not (kind and issubclass(TYPE(state[0]), StopIteration)):
                    return state[0]
    try:
        return _with_entries(state)
    except Exception:
        try:
            _with_entries(state, is_trial=True)
        except Exception:  # the stack is full, or an audit hook refuses
            return without_entries(state)
        raise  # it does not fail by itself, so a signal handler has raised


# Optimized code also holds a copy of this, for a process that has no cellopt.
def without_entries(state: "tuple[Any, ...]") -> "BaseException":
    error, kind = state[0], state[-1][0]
    for base in error.__class__.__mro__ if kind else ():
        if base.__name__ == "StopIteration" and base.__module__ == "builtins":  # the name may have been deleted
            error = RuntimeError(kind + " raised StopIteration").with_traceback(error.__traceback__)
            error.__cause__ = error.__context__ = state[0]
    return error


def _with_entries(state: "tuple[Any, ...]", is_trial: bool = False) -> "BaseException":
    """Programs that use errors for control flow spend their time here, so all that can be is left to `_plan`."""
    frame, error, route = _getframe(2), state[0], state[-1]
    newest = get_traceback(error)
    if newest is None:
        return without_entries(state)
    failed = newest.tb_frame.f_code
    # If inlined code has caught the error and passes it on, its stand-in is made anew, with the variables of now.
    if newest.tb_frame is not frame and failed.co_consts != STAND_IN.co_consts:
        return without_entries(state)  # a handler of inlined code has replaced the traceback
    unbound = 0
    for index in route[4]:
        if issubclass(TYPE(state[index]), FAILED_LOADS) and _was_raised_by_pad(state[index], frame):
            unbound |= 1 << index
    key = id(failed), newest.tb_lasti, id(route), unbound
    steps, offset, line, _ = _plans.get(key) or _plan(key, newest, frame.f_code, route, unbound)
    values = [value for index, value in enumerate(state) if not unbound >> index & 1] if unbound else state
    below, cause, causes_entries = newest.tb_next, None, None
    is_closing = below is None and TYPE(error) is GeneratorExit
    for code, code_line, kind, parameters, others in steps:
        if not (is_closing and kind == "coroutine"):  # closing raises anew in each coroutine
            cells: Any = ()
            for index in others:
                cells += (Cell(values[index]),)
            stand_in = Function(code, frame.f_globals, None, None, cells)(*values[parameters])
            below = Traceback(below, stand_in.gi_frame, 0, code_line)
        if kind and issubclass(TYPE(error), StopIteration):
            cause, causes_entries, below = error, below, None
            error = RuntimeError(kind + " raised StopIteration")
            error.__cause__ = error.__context__ = cause
    if offset is not None:
        below = Traceback(below, frame, offset, line)
    if not is_trial:
        set_traceback(error, below)
        if cause is not None:
            set_traceback(cause, causes_entries)
    return error


def _was_raised_by_pad(error: "BaseException", frame: object) -> bool:
    """The error of a load that fails takes the place of its value. But a variable can hold a `ValueError` too.

    The loads of a pad have no line, unlike any instruction of the program that can fail.
    """
    entry = get_traceback(error)
    return entry is not None and entry.tb_frame is frame and entry.tb_lineno in (None, -1)


def _plan(key: object, newest: "Any", owner: "CodeType", route: "Route", unbound: int) -> "Any":
    """The stand-ins for one place of failure. Positions are looked up here, since a tracer may have moved offsets."""
    _, calls, is_caught_inside, _, _ = route
    failed = newest.tb_frame.f_code
    position, steps, index, start = list(failed.co_positions())[newest.tb_lasti // 2], [], 1, 1
    for number, (name, qualname, first_line, kind, variables, parameters, call) in enumerate(calls, 1):
        bound = tuple([each for at, each in enumerate(variables, index) if not unbound >> at & 1])
        count = len([each for each in variables[:parameters] if each in bound])
        code = STAND_IN.replace(
            co_code=bytes([COPY_FREE_VARS, len(bound) - count]) + STAND_IN.co_code[2:],
            co_freevars=bound[count:],
            co_name=name,
            co_qualname=qualname,
            co_filename=owner.co_filename,
            co_firstlineno=first_line,
            co_linetable=bytes(entries(len(STAND_IN.co_code) // 2, first_line, position)),
            co_varnames=bound[:count],
            co_argcount=count,
            co_nlocals=count,
        )
        is_left = number < len(calls) or not is_caught_inside
        places = slice(start, start + count), tuple(range(start + count, start + len(bound)))
        steps.append((code, position[0] or first_line, kind if is_left else "", *places))
        position, index, start = call, index + len(variables), start + len(bound)
    offset = None if is_caught_inside else 2 * list(owner.co_positions()).index(position)
    if len(_plans) >= MOST_PLANS:
        _plans.clear()
    # The key is made of addresses, so the plan keeps the objects at them alive.
    return _plans.setdefault(key, (steps, offset, position[0], (failed, route)))
