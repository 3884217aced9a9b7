"""Describes an inlined call for `runtime.unwinding`, which makes the frame that stands in for it in a traceback."""

from typing import TYPE_CHECKING, NamedTuple

from cellopt.emit.listing import Listing
from cellopt.rewrite.core.bindings import Display, Frame, Local, Remade, Shown

if TYPE_CHECKING:
    from cellopt.runtime.unwinding import Inlined


class CellOf(NamedTuple):
    """The cell itself, so that the frame shows what is assigned after the error has left it, as a closure's does."""

    local: Local


class StandIn(NamedTuple):
    description: "Inlined"
    variables: list[Shown | CellOf]  # in the order of the description


def stand_in(listing: Listing, frame: Frame, possible: int, certain: int) -> StandIn:
    """For an error at a place where the slots in `possible` may be bound, and those in `certain` are."""
    scope = frame.scope
    written = {variable.name: variable for variable in (*scope.variables.values(), *scope.free)}
    parameters, values, cells = (dict[str, Shown | CellOf]() for _ in range(3))
    for name, shown in available(listing, frame.variables(), possible).items():
        variable = written[name]
        is_bound = not variable.deleted and all(certain >> slot & 1 for slot in slots_in(listing, shown))
        is_parameter = variable.scope is scope and variable.parameter and is_bound and not variable.handlers
        is_own_cell = isinstance(shown, Local) and shown.variable is variable and listing.is_cell(shown.name)
        if isinstance(shown, Local) and is_own_cell and (variable.inner_stores or not is_parameter):
            cells[name] = CellOf(shown)
        else:
            (parameters if is_parameter else values)[name] = shown
    call = scope.name, scope.qualname, scope.line, kind_of(frame), listing.written_position(frame.position)
    variables = [*parameters.values(), *values.values(), *cells.values()]
    return StandIn((*call, (*parameters,), (*values,), (*cells,)), variables)


def kind_of(frame: Frame) -> str:
    """Empty unless the call turns StopIteration into RuntimeError."""
    return "generator" if frame.scope.is_generator else "coroutine" if frame.scope.is_async else ""


def available(listing: Listing, variables: dict[str, Shown], possible: int) -> dict[str, Shown]:
    """Those that may be bound."""
    slot_of = listing.slot_of
    return {
        name: shown
        for name, shown in variables.items()
        if all(local.name in slot_of and possible >> slot_of[local.name] & 1 for local in _locals_in(shown))
    }


def slots_in(listing: Listing, shown: Shown | CellOf) -> list[int]:
    return [listing.slot_of[local.name] for local in _locals_in(shown)]


def _locals_in(shown: Shown | CellOf) -> list[Local]:
    if isinstance(shown, Remade | CellOf):
        return _locals_in(shown[0])
    if isinstance(shown, Display):
        return [local for item in shown.items for local in _locals_in(item)]
    return [shown] if isinstance(shown, Local) else []
