"""Runs one scope inside another: the single inliner behind functions, generators, comprehensions and builtins."""

import ast

from cellopt import limits
from cellopt.analysis.scopes import Scope, Variable, has_docstring
from cellopt.ir import markers, nodes
from cellopt.ir.nodes import Labelled, Place, Unobservable
from cellopt.rewrite.core.cursor import Const, Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.core.job import Activation, Binding, Frame, Local, OnItem
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.statements import leave, suite

NO_ROOM = "no statement can be placed before this part of the expression; give it a line of its own"
Bindings = dict[Variable, Binding]


def obstacle(cx: Cursor, scope: Scope, home: Activation) -> str:
    """Why `scope`, whose outer variables are those of `home`, cannot run here; empty if it can."""
    if not cx.can_emit_statements or not cx.may_rewrite:
        return NO_ROOM
    if reason := cx.job.calls.why_not_inlined(scope):
        return reason
    if scope in cx.inlining or scope is cx.unit.scope and scope.size > limits.REPEATED_NODES:
        return "it is recursive"
    if scope.size > cx.job.growth_left or len(cx.inlining) >= limits.INLINE_DEPTH:
        return "too much has been inlined into this function: the size budget is used up"
    if hidden := scope.globals & cx.unit.names:
        return f"the global `{min(hidden)}` that it uses is hidden by a local variable"
    if scope.has_private_names and cx.job.function.classes and scope.facts is not cx.job.root.scope.facts:
        return "its private names would be mangled"
    there = cx.but(activation=home)
    for variable in scope.free:
        if there.is_bound(variable):
            continue
        if variable.deleted or any(scope.encloses(scope.facts.user[load]) for load in variable.loads):
            return f"`{variable.name}` may be unbound, and the error would change"
    return ""


def bind_variables(cx: Cursor) -> None:
    activation, job = cx.activation, cx.job
    may_replace = cx.may_rewrite and job.constraints.may_replace_variables and not cx.in_model
    for variable in cx.scope.variables.values():
        if variable in activation.bindings:
            continue
        assert not (activation.inlined and variable.parameter), f"`{variable.name}` has no argument"
        found: Binding | None = None
        if may_replace and not variable.parameter and variable not in job.constraints.needs_own_cell:
            found = next(filter(None, (rule(cx, variable) for rule in job.rules.variables)), None)
        if found:
            job.mark_uses_dirty(variable)
        elif activation.inlined:
            found = own_local(cx, variable)
            found.lasting &= not cx.in_model
        activation.bindings[variable] = found or Local(variable.name, cx.unit, variable.steady, variable)


def own_local(cx: Cursor, variable: Variable) -> Local:
    local = cx.temp(variable.name, variable.steady, variable)
    local.lasting = variable.scope.is_generator
    return local


def hold(cx: Cursor, variable: Variable, value: ast.expr, is_last_value: bool = False) -> Binding:
    """Bind a parameter. Where neither side can change, it is just another name for its argument."""
    known = Const(value) if type(value) is ast.Constant else cx.job.atoms.get(value)
    if known and (is_last_value or not variable.reassigned) and variable not in cx.job.constraints.needs_own_cell:
        written = isinstance(known, Local) and not known.temporary and known.variable
        if isinstance(known, Const) or not variable.scope.is_generator or written and not written.reassigned:
            return known
    carrier = None if is_last_value else cx.job.carriers.get(value)
    if carrier and not variable.capturers and not variable.scope.is_generator:
        carrier.steady, carrier.variable = variable.steady, variable
        return carrier
    local = own_local(cx, variable)
    cx.store(local, value, nodes.place_of(value))
    if carrier:
        cx.emit(cx.releases([carrier], nodes.place_of(value)))
    return local


def enter(
    cx: Cursor, scope: Scope, home: Activation, call: Place, bindings: Bindings, is_model: bool = False
) -> Cursor:
    """A cursor inside `scope`, which is called at `call`. Must be followed by `close`."""
    assert not cx.is_exposed, "no handler would restore this frame"
    job, unit = cx.job, cx.unit
    activation = Activation(scope, home)
    activation.inlined, activation.temps, activation.bindings = True, cx.temps, dict(bindings)
    inner = cx.but(activation=activation, scope=scope, facts=scope.facts, substitutes={}, model_call=None, jumps=None)
    if is_model:
        inner.model_call, inner.tag = call, call["lineno"] // job.stride
        inner.frame = job.tags[inner.tag].frame
        inner.frame = inner.frame if inner.frame and inner.frame.unit is unit else None
    else:
        job.growth_left -= scope.size
        job.names_used |= scope.globals
        inner.inlining = (*cx.inlining, scope)
        unit.globals |= scope.declared_global
    if scope.has_frame and not is_model:
        inner.frame, inner.handled = Frame(scope, unit, len(job.tags), call), False
        inner.tag = job.tag(inner.frame)
        unit.frames.append(inner.frame)
        unit.generators += scope.is_generator or scope.is_async
    bind_variables(inner)
    if any(variable.capturers for variable in scope.variables.values()):
        cx.emit(activation.prologue)
    return inner


def close(cx: Cursor) -> None:
    """Give each variable that a real closure turned out to share a new cell, as a call would."""
    cx.activation.is_over = True
    for variable, binding in cx.activation.bindings.items():
        binding.finish()
        if isinstance(binding, Local) and binding.variable is variable and binding.name in cx.unit.deferred_cells:
            at = cx.at(cx.scope.node)
            if binding.first_store:
                binding.first_store.value = nodes.attribute(binding.first_store.value, markers.CELL, at)
            else:
                fresh = nodes.attribute(nodes.constant(None, at), markers.CELL, at)
                cx.activation.prologue.body.append(ast.Assign([binding.target(at)], fresh, **at))


def _body(cx: Cursor, start: int) -> list[ast.stmt]:
    return cx.scope.statements[start or has_docstring(cx.scope.node) :]


def is_straight(scope: Scope) -> bool:
    """It returns only at its end, so its result can stay an expression."""
    return isinstance(scope.node, ast.Lambda) or scope.returns in ([], scope.statements[-1:])


def evaluate(cx: Cursor, start: int = 0) -> ast.expr:
    """Run a straight function from its statement number `start`, and return its result."""
    node, at = cx.scope.node, cx.at(cx.scope.node)
    if isinstance(node, ast.Lambda):
        cx.arrive(node.body)
        value = expr(cx, node.body)
    else:
        statements, last = _body(cx, start), cx.scope.returns[-1] if cx.scope.returns else None
        suite(cx, statements[:-1] if last else statements)
        if last:
            cx.arrive(last)
        value = expr(cx, last.value) if last and last.value else nodes.constant(None, at)
    close(cx)
    return value


def run(cx: Cursor, destination: Destination | None, start: int = 0, on_item: OnItem | None = None) -> None:
    """Run a function that delivers to `destination`, or a generator that yields to `sink`."""
    activation, node, at = cx.activation, cx.scope.node, cx.at(cx.scope.node)
    activation.destination, activation.on_item = destination, on_item
    inner = cx.branch()
    if isinstance(node, ast.Lambda):
        inner.arrive(node.body)
        leave(inner, expr(inner, node.body), at)
    else:
        suite(inner, _body(cx, start))
        if destination and not isinstance(cx.scope.statements[-1], ast.Return | ast.Raise):
            destination.deliver(inner, nodes.constant(None, at), at)
    cx.emit(Labelled(activation.end, inner.out, at))
    close(cx)


def unobservably(cx: Cursor) -> Cursor:
    """A cursor for statements that nothing can observe."""
    inner = cx.branch()
    cx.emit(Unobservable(inner.out))
    return inner
