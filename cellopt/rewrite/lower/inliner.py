"""Runs one scope inside another: the single inliner behind functions, generators, comprehensions and builtins."""

import ast

from cellopt import limits
from cellopt.analysis.generators import gives_generator
from cellopt.analysis.scopes import Comprehension, Scope, Variable, has_docstring
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Labelled, Place, Unobservable
from cellopt.rewrite.core.bindings import Activation, Binding, Const, Frame, Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.statements import leave, suite

NO_ROOM = "no statement can be placed before this part of the expression"
Bindings = dict[Variable, Binding]


def why_no_room(cx: Cursor) -> str:
    """Why no statement can be emitted here. Only in the body of a `def` can the user make room."""
    if isinstance(cx.scope.node, ast.FunctionDef | ast.AsyncFunctionDef):
        return f"{NO_ROOM}; give it a line of its own"
    around = "generator expression" if cx.scope.is_generator else "comprehension"
    around = "lambda" if isinstance(cx.scope.node, ast.Lambda) else around
    return f"it is in a part of the {around} on line {cx.scope.line} where no statement can be placed"


def obstacle(cx: Cursor, scope: Scope, home: Activation) -> str:
    """Why `scope`, whose outer variables are those of `home`, cannot run here; empty if it can."""
    if not cx.can_emit_statements or not cx.may_rewrite:
        # A call that had room could still be declined for many reasons.
        return why_no_room(cx) if isinstance(scope.node, Comprehension) else NO_ROOM
    if reason := cx.job.calls.why_not_inlined(scope) or cx.job.constraints.keeps_frame.get(scope, ""):
        return reason
    if scope in cx.inlining or scope is cx.unit.scope and scope.size > limits.REPEATED_NODES:
        return "it is recursive"
    if scope.size > cx.job.growth_left or len(cx.inlining) >= limits.INLINE_DEPTH:
        return "too much has been inlined into this function: the size budget is used up"
    if len(scope.variables) + len(scope.free) > limits.INLINED_VARIABLES:
        return f"it has more than {limits.INLINED_VARIABLES} variables"
    if hidden := scope.globals & cx.unit.names:
        return f"the global `{min(hidden)}` that it uses is hidden by a local variable"
    if scope.has_private_names and scope.facts.class_name != cx.job.root.scope.facts.class_name:
        return "its private names would be mangled"
    if cx.job.exposure.looking_calls(scope) and not cx.unit.scope.encloses(scope):
        return "it makes an unseen call, and the lifted function that calls it does not have its variables"
    if (
        cx.job.exposure.looking_calls(scope)
        and isinstance(scope.facts.parent[scope.node], ast.Assign | ast.AnnAssign)
        and isinstance(scope.node, ast.Lambda)
    ):
        return "it makes an unseen call, which would find the lambda itself in its owner's frame"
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
        activation.bindings[variable] = found or Local(variable.name, cx.unit, variable.steady, variable)


def own_local(cx: Cursor, variable: Variable) -> Local:
    return cx.name_after(cx.temp(variable.name, variable.steady, variable), variable)


def hold(cx: Cursor, variable: Variable, value: ast.expr, is_last_value: bool = False) -> Binding:
    """Bind a parameter. Where neither side can change, it is just another name for its argument."""
    known = Const(value) if type(value) is ast.Constant else cx.job.atoms.get(value)
    needs_slot = variable in cx.job.constraints.needs_own_cell or cx.job.exposure.is_looked_up(variable)
    carrier = None if is_last_value else cx.job.carriers.get(value)
    is_suspended = gives_generator(variable.scope)
    if carrier and not variable.capturers and not is_suspended:
        carrier.steady, carrier.variable, carrier.is_operand = variable.steady, variable, False
        return cx.name_after(carrier, variable)
    if known and (is_last_value or not variable.reassigned) and not needs_slot:
        written = isinstance(known, Local) and not known.temporary and known.variable
        if isinstance(known, Const) or not is_suspended or written and not written.reassigned:
            return held(known)
    local = own_local(cx, variable)
    cx.store(local, value, nodes.place_of(value))
    if carrier:
        cx.release(nodes.place_of(value), [carrier])
    return local


def held(binding: Binding) -> Binding:
    """A parameter keeps its argument alive until the call ends, however early it is last read."""
    if isinstance(binding, Local):
        binding.is_operand = False
    return binding


def enter(
    cx: Cursor, scope: Scope, home: Activation, call: Place, bindings: Bindings, is_model: bool = False
) -> Cursor:
    """A cursor inside `scope`, which is called at `call`. Must be followed by `close`."""
    job, unit = cx.job, cx.unit
    activation = Activation(scope, home)
    activation.inlined, activation.bindings = True, dict(bindings)
    activation.given = set(bindings)
    activation.region, activation.callers_temps = cx.region.used(), cx.temps
    inner = cx.but(
        activation=activation, scope=scope, temps=activation.temps, substitutes={}, model_call=None, jumps=None
    )
    if is_model:
        inner.model_call, inner.tag = nodes.on_one_line(call), call["lineno"] // job.stride
    else:
        job.growth_left -= scope.size
        job.names_used |= scope.globals
        inner.inlining = (*cx.inlining, scope)
        unit.globals |= scope.declared_global
    if scope.has_frame and not is_model:
        unit.frames.append(Frame(scope, activation, unit, call))
        inner.tag, inner.handled = job.tag(unit.frames[-1]), False
        there = cx.but(activation=home)
        for variable in scope.free if cx.region.may_keep_errors or scope.has_handlers else ():
            binding = there.lookup(variable)
            if not isinstance(binding, Local) or binding.variable is variable:  # or it is an argument that is final
                binding.share_with_traceback(there)
    bind_variables(inner)
    if any(variable.capturers for variable in scope.variables.values()):
        cx.emit(activation.prologue)
    return inner


def close(cx: Cursor) -> list[Local]:
    """End the activation of `cx`. Returns its temporaries, which its caller now has to release."""
    activation, parameters = cx.activation, []
    for variable, binding in activation.bindings.items():
        binding.finish()
        if isinstance(binding, Local) and binding.variable is variable and variable.scope is cx.scope:
            parameters += [binding] * variable.parameter
            if binding.name in cx.unit.late_cells:
                _give_cell(cx, binding, variable in activation.given)
    activation.callers_temps += activation.temps + activation.kept
    return activation.temps + activation.kept + parameters


def _give_cell(cx: Cursor, local: Local, is_given: bool) -> None:
    """A real closure has turned out to share the variable, so each run gets a new cell for it, as a call would."""
    at = cx.at(cx.scope.node)
    if is_given and local.first_store:  # any other store may run many times, or never
        local.first_store.value = nodes.marker(local.first_store.value, Kind.CELL, nodes.place_of(local.first_store))
    else:
        cx.activation.prologue.body.append(
            ast.Assign([local.target(at)], nodes.marker(None, Kind.EMPTY_CELL, at), **at)
        )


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


def run(cx: Cursor, destination: Destination | None, start: int = 0, on_item: OnItem | None = None) -> list[Local]:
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
    return close(cx)


def unobservably(cx: Cursor) -> Cursor:
    """A cursor for statements that nothing can observe."""
    inner = cx.branch()
    cx.emit(Unobservable(inner.out))
    return inner
