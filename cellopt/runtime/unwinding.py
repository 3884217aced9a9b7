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

    # Name, qualified name, first line, "generator" or "coroutine" or "", the position of its call, and its variables
    # in three groups: parameters, others that come as values, and those that come as their cells.
    Names = tuple[str, ...]
    Inlined = tuple[str, str, int, str, Position, Names, Names, Names]
    # The first kind among the calls that the error leaves; those calls, innermost first, and then the one that catches
    # the error, if it is inlined too; whether it is; and how many types its handlers name, if they drop it unseen.
    Route = tuple[str, tuple[Inlined, ...], bool, int]

# A program may have patched or deleted any builtin.
BUILTINS: "Any" = {
    name: original(name)
    for name in "BaseException Exception GeneratorExit RecursionError RuntimeError StopIteration "
    "bytes enumerate exec id issubclass len list".split()
}
__builtins__ = BUILTINS
MOST_LINKS = 2_000  # each keeps a code object alive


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
# A subclass may override these.
get_traceback = BUILTINS["BaseException"].__dict__["__traceback__"].__get__
with_traceback = BUILTINS["BaseException"].with_traceback
CHANGED_BY_GENERATORS = BUILTINS["StopIteration"], BUILTINS["GeneratorExit"]
# By route and place of failure. One for the real frame is also under a key that is quicker to make, but not unique.
_links: "dict[object, Any]" = {}


def unwind(state: "tuple[Any, ...]") -> "BaseException":
    """The error to go on with.

    `state` is the error as it is, the variables of each call on the route, the types that handlers drop, and the route.
    The route also takes the place of each variable that is unbound.
    """
    try:
        route = state[-1]
        if route[3] and getrefcount(state[0]) == 2 and _is_dropped(state, route):  # only `state` has the error
            return state[0]
        error = state[0]
        newest = get_traceback(error)
        link = newest and _links.get(id(route) + newest.tb_lasti)
        traceback = link and link(state, route, newest, newest.tb_frame) or _new_traceback(state, newest, _getframe(1))
        if route[0] and issubclass(TYPE(error), CHANGED_BY_GENERATORS):
            return _through_generators(error, traceback, route)
        return with_traceback(error, traceback)
    except RecursionError:  # the inlined call would have had this one frame, so any further call may fail
        for base in state[0].__class__.__mro__ if state[-1][0] else ():
            if base is StopIteration:
                return without_entries(state)
        return state[0]
    except BaseException as other:
        return _after_failure(state, other)


# RESUME, the first instruction, would run signal handlers outside the `try`. With the argument that it has after a
# `yield from`, it does not.
unwind.__code__ = unwind.__code__.replace(co_code=unwind.__code__.co_code[:1] + b"\2" + unwind.__code__.co_code[2:])


def _is_dropped(state: "tuple[Any, ...]", route: "Route") -> bool:
    """A handler is going to catch the error and never look at it."""
    if route[3] == 1 and not route[0] and TYPE(state[0]) is state[-2]:  # the usual case, and three times as quick
        return True
    kinds, is_caught = TYPE(state[0]).__mro__, False
    for named in state[-1 - route[3] : -1]:
        if TYPE(named) is not TYPE or not issubclass(named, BaseException):
            return False  # the handler may fail, with the error as its context
        is_caught = is_caught or named in kinds
    return is_caught and not (route[0] and StopIteration in kinds)


def _after_failure(state: "tuple[Any, ...]", other: "BaseException") -> "BaseException":
    """`other` was raised inside `unwind`: by an audit hook, or by a signal handler, whose error is the program's."""
    theirs, failed = get_traceback(other), get_traceback(state[0])
    try:
        while theirs and theirs.tb_frame.f_builtins is BUILTINS:  # this module's frames
            theirs = theirs.tb_next
        place = Traceback(theirs, failed.tb_frame, failed.tb_lasti, 0) if failed else theirs
        with_traceback(other, _new_traceback(state, place, _getframe(2)))
    except Exception:  # it fails again, so that was no signal
        return without_entries(state)
    other.__context__ = state[0]
    return other


# Optimized code also holds a copy of this, for a process that has no cellopt.
def without_entries(state: "tuple[Any, ...]") -> "BaseException":
    error, kind = state[0], state[-1][0]
    for base in error.__class__.__mro__ if kind else ():  # the function may have been rebuilt without builtins
        if base.__name__ == "StopIteration" and base.__module__ == "builtins":
            for sibling in base.__base__.__subclasses__():
                if sibling.__name__ == "RuntimeError" and sibling.__module__ == "builtins":
                    error = sibling(kind + " raised StopIteration").with_traceback(error.__traceback__)
                    error.__cause__ = error.__context__ = state[0]
    return error


def _new_traceback(state: "tuple[Any, ...]", newest: "Any", frame: "Any") -> "Any":
    """The error's traceback, with the entries of the route in place of its `newest` one."""
    route = state[-1]
    # If inlined code has caught the error and passes it on, its stand-in is made anew, with the variables of now.
    if newest is None or newest.tb_frame is not frame and not _stands_in_for(route[1][0], newest.tb_frame.f_code):
        # Its handler has replaced the traceback, and passing an error on adds no entry for the frame that does so.
        *outer, _ = _added_entries(_new_traceback(state, Traceback(None, frame, 0, 0), frame), route)
        for entry in outer[::-1]:
            entry.tb_next, newest = newest, entry
        return newest
    key = id(route), id(frame.f_code), id(newest.tb_frame.f_code), newest.tb_lasti
    if not (link := _links.get(key)):
        if len(_links) >= MOST_LINKS:
            _links.clear()
        link = _links[key] = _compile_link(newest, frame.f_code, route)
    if newest.tb_frame is frame and newest.tb_lasti:
        _links[id(route) + newest.tb_lasti] = link
    return link(state, route, newest, frame)


def _stands_in_for(call: "Inlined", code: "CodeType") -> bool:
    return code.co_consts == STAND_IN.co_consts and (code.co_qualname, code.co_firstlineno) == call[1:3]


def _compile_link(newest: "Any", owner: "CodeType", route: "Route") -> "Any":
    """A function that makes the entries for one place of failure, and gives None for any other.

    Programs that use errors for control flow spend their time in it, and loops over the route would take a third
    longer. Positions are looked up here, since a tracer may have moved offsets.
    """
    _, calls, is_caught_inside, _ = route
    failed = newest.tb_frame.f_code
    position = list(failed.co_positions())[newest.tb_lasti // 2]
    names: dict[str, Any] = {"Cell": Cell, "Function": Function, "Traceback": Traceback}
    names.update(ROUTE=route, OWNER=owner, FAILED=failed)  # they must stay alive, since keys hold their addresses
    lines = [
        "def link(state, route, newest, frame):",
        "if route is not ROUTE or frame.f_code is not OWNER: return None",
        "below = newest.tb_next",
    ]
    start = 1
    for number, call in enumerate(calls):
        _, _, first_line, _, called_at, parameters, values, cells = call
        names[f"code{number}"] = _stand_in_code(call, owner.co_filename, position)
        item = {name: f"state[{index}]" for index, name in enumerate(parameters + values + cells, start)}
        closure = [f"Cell() if {item[name]} is route else Cell({item[name]})," for name in values]
        closure += [f"Cell() if {item[name]} is route else {item[name]}," for name in cells]
        function = f"Function(code{number}, frame.f_globals, None, None, ({''.join(closure)}))"
        stand_in = f"{function}({', '.join([item[name] for name in parameters])})"
        lines.append(f"below = Traceback(below, {stand_in}.gi_frame, 0, {position[0] or first_line})")
        start += len(item)
        position = called_at
    if not is_caught_inside:
        offset = 2 * list(owner.co_positions()).index(position)
        lines.append(f"below = Traceback(below, frame, {offset}, {position[0]})")
    exec("\n    ".join([*lines, "return below"]), names)
    return names["link"]


def _stand_in_code(call: "Inlined", filename: str, position: "Position") -> "CodeType":
    name, qualname, first_line, _, _, parameters, values, cells = call
    return STAND_IN.replace(
        co_code=bytes([COPY_FREE_VARS, len(values + cells)]) + STAND_IN.co_code[2:],
        co_freevars=values + cells,
        co_name=name,
        co_qualname=qualname,
        co_filename=filename,
        co_firstlineno=first_line,
        co_linetable=bytes(entries(len(STAND_IN.co_code) // 2, first_line, position)),
        co_varnames=parameters,
        co_argcount=len(parameters),
        co_nlocals=len(parameters),
    )


def _added_entries(traceback: "Any", route: "Route") -> "list[Any]":
    """Outermost first: that of the real frame, unless inlined code catches the error, and one for each call."""
    found = [traceback]
    for _ in route[1][route[2] :]:
        found.append(found[-1] and found[-1].tb_next)
    return found


def _through_generators(error: "BaseException", traceback: "Any", route: "Route") -> "BaseException":
    """Give `error` the entries of `traceback`, but for what becomes of it as it leaves a generator or a coroutine."""
    added = _added_entries(traceback, route)[::-1]
    traceback = added[0] and added[0].tb_next
    is_closing = traceback is None and TYPE(error) is GeneratorExit
    for number, entry in enumerate(added):
        kind = route[1][number][3] if number < len(added) - 1 else ""
        if entry and not (is_closing and kind == "coroutine"):  # closing raises anew in each coroutine
            entry.tb_next, traceback = traceback, entry
        if kind and issubclass(TYPE(error), StopIteration):
            with_traceback(error, traceback)
            cause, error, traceback = error, RuntimeError(kind + " raised StopIteration"), None
            error.__cause__ = error.__context__ = cause
    return with_traceback(error, traceback)
