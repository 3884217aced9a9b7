"""How a real closure gets each outer variable: in the owner's cell, or in a cell made just then.

The second is what `sink` does for cells, and why a guard's fallback costs the owner none.
"""

import ast

from cellopt.analysis.captures import entry_point, in_loop_since, is_cold
from cellopt.analysis.scopes import Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Unobservable
from cellopt.rewrite.closures.constants import constant_for
from cellopt.rewrite.core.bindings import Binding, Const, Local, Unit
from cellopt.rewrite.core.cursor import Cursor


def captured(cx: Cursor, closure: Scope, variable: Variable, keeps_bytecode: bool) -> Binding:
    """What `variable` is inside `closure`, which is about to be made."""
    if not keeps_bytecode and not cx.keeps_bytecode and (constant := constant_for(cx, closure, variable)):
        return constant
    binding, job = cx.lookup(variable), cx.job
    is_final = cx.is_final(variable)
    if isinstance(binding, Local) and binding.lent_to and not (cx.is_fallback and is_final):
        job.materialize(binding.lent_to, f"a closure inside it captures `{variable.name}`")
    if isinstance(binding, Local) and binding.variable is variable:
        can_copy = is_final and cx.can_emit_statements and binding.unit is cx.unit and not variable.pinned
        wants_copy = cx.is_fallback or _is_cold(cx, variable)
        if not _claim(
            cx, closure, variable, can_copy and wants_copy and variable not in job.constraints.needs_own_cell
        ):
            if binding.temporary and binding.unit is cx.unit:
                cx.unit.late_cells.add(binding.name)
            return _seen_from_inside(binding, is_final)
        if not cx.is_fallback:
            cx.decide(closure.node, "closure", "sink", True, "its cells are made only on the path that needs them")
    elif not (cx.can_emit_statements and is_final and _claim(cx, closure, variable, True)):
        job.require(job.constraints.needs_own_cell, variable)
    at = cx.at(closure.node)
    value = binding.read(cx, at)
    cell = cx.temp(variable.name, variable=variable)
    cx.unit.late_cells.add(cell.name)
    cx.emit(Unobservable([ast.Assign([cell.target(at)], nodes.marker(value, Kind.CELL, at), **at)]))
    return _seen_from_inside(cell, True)


def parameter_for(cx: Cursor, unit: Unit, variable: Variable) -> Local:
    """An added parameter of `unit` that takes the place of a cell."""
    parameter = cx.job.temporary(unit, variable.name, variable=variable)
    if variable in unit.scope.free and isinstance(cx.lookup(variable), Local | Const):  # not a lifted function
        parameter.shows = variable
    return parameter


def _seen_from_inside(local: Local, is_final: bool) -> Local:
    inner = Local(local.name, local.unit, is_final, local.variable)
    inner.final = is_final
    return inner


def _is_cold(cx: Cursor, variable: Variable) -> bool:
    owner = cx.activation.owner(variable)
    if not (cx.job.enabled("sink") and cx.may_rewrite and owner.scope and owner.point) or cx.job.module.writes_cells:
        return False
    return is_cold(owner.scope, entry_point(owner.scope), owner.point)


def _claim(cx: Cursor, closure: Scope, variable: Variable, wants_own: bool) -> bool:
    """Whether `closure` gets a cell of its own. Closures that escape must share theirs, as they do in plain Python."""
    if cx.is_fallback:
        return wants_own
    if wants_own:
        wants_own = closure.parent is variable.scope and not in_loop_since(
            entry_point(variable.scope), closure.facts.point[closure.node]
        )
    users = cx.job.captures.setdefault(variable, {})
    if wants_own and users.keys() - {closure}:
        wants_own = False
    if any(has_own for user, has_own in users.items() if user is not closure or not wants_own):
        if variable not in cx.job.constraints.needs_own_cell:
            cx.job.require(cx.job.constraints.needs_own_cell, variable)
    if len(users) < 2:  # two are enough to know
        users[closure] = wants_own
    return wants_own
