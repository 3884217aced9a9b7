"""What frames show: to an unseen callee (items 6 and 7 of the contract), and in a traceback (item 3)."""

import builtins
import dis
import gc
import inspect
import sys
import types
from itertools import islice, takewhile  # by name, as programs patch the module
from typing import NamedTuple

from tests.oracle import ADDRESS, FILENAME

RESUMABLE = {types.GeneratorType: "gi_frame", types.CoroutineType: "cr_frame"}


class Variable(NamedTuple):
    text: str
    is_local_function: bool = False
    is_generator: bool = False


class Frame(NamedTuple):
    name: str  # qualified
    position: tuple
    variables: dict[str, Variable]


class View(NamedTuple):
    """What one unseen call found."""

    event: int
    stack: list[Frame]  # the caller, and if that may be inlined, the program's frames that lead to it
    locals_are_globals: bool
    unfinished: set[str]  # the variables of generators and coroutines that can still run


class LeftFrame(NamedTuple):
    """The frame of a traceback entry."""

    name: str
    is_left: bool  # otherwise it caught the error, and may be running
    line: int
    failed_line: int
    variables: dict[str, Variable]


def show(value):
    text = repr(value)
    return ADDRESS.sub("", text) if " at 0x" in text else text


def function_facts(function):
    """What item 5 keeps of a function that escapes."""
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    cells = dict(zip(code.co_freevars, map(cell_text, function.__closure__ or ()), strict=True))
    defaults = function.__defaults__, function.__kwdefaults__
    return function.__qualname__, code.co_firstlineno, parameters, defaults, sorted(vars(function)), cells


def cell_text(cell):
    try:
        return show(cell.cell_contents)
    except ValueError:
        return "unbound"


def values_in(frame):
    found = frame.f_locals
    values = dict(found)
    if sys.version_info < (3, 13) and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        found.clear()  # the frame would keep this snapshot, and so old values, alive
    values.pop(".0", None)
    return values


def variable(value, escapes):
    if type(value) is types.FunctionType and "<" in value.__code__.co_qualname:
        return Variable(show(function_facts(value) if escapes else value), is_local_function=True)
    return Variable(show(value), is_generator=type(value) in RESUMABLE)


def position_of(frame):
    return next(islice(frame.f_code.co_positions(), max(frame.f_lasti, 0) // 2, None))


def is_in_program(frame):
    return frame.f_code.co_filename == FILENAME


def callers(frame):
    while frame:
        yield frame
        frame = frame.f_back


def unfinished_frames(namespace):
    """The collector is off during a run, so all that the program has made is in the youngest generation."""
    found = [getattr(each, RESUMABLE[type(each)]) for each in gc.get_objects(0) if type(each) in RESUMABLE]
    return [frame for frame in found if frame and frame.f_globals is namespace]


def may_be_inlined(caller):
    """A lambda or a comprehension may. A `def` that makes an unseen call keeps its frame."""
    return caller.name.endswith(">") and caller.name != "<module>"


def view(caller, event, namespace, given):
    stack = []
    for frame in takewhile(is_in_program, callers(caller)):
        values = values_in(frame) if frame is caller or frame.f_code.co_name != "<module>" else {}
        variables = {name: variable(value, escapes=True) for name, value in values.items() if name not in given}
        stack.append(Frame(frame.f_code.co_qualname, position_of(frame), variables))
        if not may_be_inlined(stack[0]):
            break
    codes = [frame.f_code for frame in unfinished_frames(namespace)]
    unfinished = {name for code in codes for name in code.co_varnames + code.co_cellvars + code.co_freevars}
    is_top_level = caller.f_code.co_name == "<module>"
    return View(event, stack, is_top_level and caller.f_locals is namespace, unfinished)


def left_by(error, is_linked=False):
    """The frames of the program in the tracebacks of `error` and of the errors linked to it."""
    found, entry = [], error.__traceback__
    catcher = entry and entry.tb_frame
    while entry:
        frame, code = entry.tb_frame, entry.tb_frame.f_code
        if is_in_program(frame):
            is_left = frame is not catcher and code.co_name != "<module>"
            values = values_in(frame) if is_left else {}
            variables = {name: variable(value, escapes=False) for name, value in values.items()}
            lines = frame.f_lineno, entry.tb_lineno
            found.append(LeftFrame(code.co_name, is_left, *lines, variables))
        entry = entry.tb_next
    if not is_linked:
        for linked in (error.__cause__, error.__context__):
            found += left_by(linked, is_linked=True) if linked else ()
    return found


def places_of_possibly_seen_loops(unseen_caller, namespace):
    """Where the program's frames stand, but for those whose current call leads straight to an unseen one."""
    leading = []
    for frame in takewhile(is_in_program, callers(unseen_caller)):
        if leading and not is_calling(frame, leading[-1]):
            break
        leading.append(frame)
    live = [*filter(is_in_program, callers(sys._getframe())), *unfinished_frames(namespace)]
    return [position_of(frame) for frame in live if frame not in leading]


def is_calling(frame, callee):
    if callee.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
        return False
    steps = [step for step in dis.get_instructions(frame.f_code) if step.offset <= frame.f_lasti]
    return "CALL" in steps[-1].opname


def view_breaches(want, got, listing):
    """(kind, detail) for each way in which an unseen callee found its caller's frame wrong."""
    if not want.stack:  # a patch or a foreign method made the call
        return
    caller, found = want.stack[0], got.stack[0]
    where = f"at the unseen call on line {caller.position[0]}, in {caller.name}"
    if found.name != caller.name and not may_be_inlined(caller):
        yield "caller lost its frame", f"{where}, the caller is {found.name}"
        return
    if found.position != caller.position:
        yield "unseen call moved", f"{where}, {caller.position} became {found.position}"
    if want.locals_are_globals and not got.locals_are_globals:
        yield "locals are not globals", where
    depth = next((depth for depth, frame in enumerate(want.stack) if frame.name == found.name), 0)
    inlined = {name for frame in want.stack[:depth] for name in frame.variables}
    owners = {name: value for name, value in want.stack[depth].variables.items() if depth and name not in inlined}
    # What the frame must not show to a callee of inlined code, it may lack.
    required = {
        name: value
        for name, value in owners.items()
        if found.variables.get(name) != value and not why_forbidden(name, value, listing)
    }
    for whose, variables in ("caller", caller.variables), ("owner", required):
        for name, value in variables.items():
            if name not in found.variables:
                yield f"{whose} lacks a variable", f"{where}, `{name}` is missing"
            elif found.variables[name] != value:
                kind = f"{whose} has a changed {'function' if value.is_local_function else 'value'}"
                yield kind, f"{where}, `{name}` is {found.variables[name].text}, not {value.text}"
    for name in filter(str.isidentifier, sorted(found.variables.keys() - caller.variables.keys())):
        whose = "owner's" if name in owners else "extra"
        if found.name == "<module>" and listing.module_binds(name):
            continue
        if reason := why_forbidden(name, found.variables[name], listing):
            yield f"{whose} variable {reason}", f"{where}, `{name}`"
        elif name not in want.unfinished and not any(
            name in frame.variables or name in listing.parameters_being_bound(frame.position) for frame in want.stack
        ):
            yield "extra variable is left over", f"{where}, `{name}` belongs to no code that is still running"


def why_forbidden(name, variable, listing):
    """Why a frame may not show this variable where plain Python's lacks it; empty if it may."""
    if variable.is_local_function and name not in listing.loop_variables:  # an item can be anything
        return "is a local function"
    return "hides a name" if hasattr(builtins, name) or listing.module_binds(name) else ""


def left_frame_breaches(want, got):
    """(kind, detail) for each way in which a frame that an error has left is wrong."""
    if not want.is_left:
        return
    where = f"in the entry of {want.name} on line {want.failed_line}"
    if got.line not in (want.line, got.failed_line):
        yield "traceback frame stands at another line", f"{where}, f_lineno is {got.line}"
    for name in sorted(got.variables.keys() - want.variables.keys()):
        yield "traceback frame has an extra variable", f"{where}, `{name}`"
    for name, value in want.variables.items():
        if got.variables.get(name) == value:
            continue
        if name in got.variables:
            change = f"`{name}` is {got.variables[name].text}, not {value.text}"
            yield "traceback frame has a changed value", f"{where}, {change}"
        elif not (value.is_local_function or value.is_generator):
            yield "traceback frame lacks a variable", f"{where}, `{name}` is missing"
