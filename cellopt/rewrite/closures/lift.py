"""`lift`: a local function that is only called gets its captured values as arguments, and needs no closure.

def visit(node):                def visit(node, visit, found):
    found.append(node)     ->       found.append(node)
    visit(node.next)                visit(node.next, visit, found)
"""

import ast
from collections.abc import Callable
from functools import partial

from cellopt import limits
from cellopt.analysis import arguments
from cellopt.analysis.captures import definition, entry_point, in_loop_since, is_rebound_after_capture
from cellopt.analysis.scopes import Function, Scope, Variable, has_docstring
from cellopt.ir import nodes
from cellopt.ir.nodes import Labelled, Place
from cellopt.rewrite.closures import making, units
from cellopt.rewrite.closures.cells import captured, parameter_for
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Activation, Binding, Const, Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.lower.expressions import operands
from cellopt.rewrite.lower.guards import guarded
from cellopt.rewrite.lower.inliner import Bindings, enter, unobservably
from cellopt.rewrite.lower.statements import statement

SIMPLE = (
    *(ast.If, ast.Return, ast.Name, ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp),
    *(ast.Attribute, ast.Subscript, ast.Tuple, ast.List, ast.Load, ast.cmpop, ast.boolop, ast.unaryop, ast.operator),
)


def why_not(cx: Cursor, scope: Scope, variable: Variable | None) -> str:
    if not cx.job.enabled("lift") or variable is None:
        return "it is not lifted"
    facts = scope.facts
    is_awaited = is_only_called(variable) and all(
        isinstance(facts.parent[facts.parent[load]], ast.Await) for load in variable.loads
    )
    if not can_take_more(scope) or scope.is_async and not is_awaited:
        return "it cannot take more arguments"
    if not scope.free:
        return "it captures nothing"
    start = entry_point(variable.scope)
    is_repeated = any(
        facts.user[load].is_comprehension
        or facts.user[load] is variable.scope
        and in_loop_since(start, facts.point[load])
        for load in variable.loads
    )
    calls_siblings = any(isinstance(definition(other), Function) for other in scope.free)
    if is_repeated and not calls_siblings and len(scope.free) > 2:
        return "it is called in a loop, where passing its captured values would cost more than their cells"
    return ""


def is_only_called(variable: Variable) -> bool:
    return all(getattr(variable.scope.facts.parent[load], "func", None) is load for load in variable.loads)


def _rebinds_parameter(scope: Scope) -> bool:
    return any(variable.parameter and variable.reassigned for variable in scope.variables.values())


def can_take_more(scope: Scope) -> bool:
    """A generator escapes, or runs in turns with its owner, and so keeps its cells."""
    return not (scope.is_generator or scope.arguments.vararg or scope.arguments.kwarg) and can_be_given_values(scope)


def can_be_given_values(scope: Scope) -> bool:
    is_plain = not (scope.has_private_names or scope.holds_class)
    return is_plain and all(variable.name != "__class__" for variable in scope.free)


def reach(closure: LocalFunction) -> list[Variable]:
    """The outer variables that it uses, itself or through the local functions that it calls."""
    if closure.reached is None:
        found, closure.reached = set(closure.scope.free), list(closure.scope.free)
        for variable in closure.reached:
            binding = closure.home.lookup(variable)
            if isinstance(binding, LocalFunction) and binding.variable is variable:
                closure.reached += [further for further in binding.scope.free if further not in found]
                found.update(binding.scope.free)
    return closure.reached


def helpers(closure: LocalFunction) -> list[LocalFunction]:
    """The local functions among what it reaches."""
    bindings = ((variable, closure.home.lookup(variable)) for variable in reach(closure))
    return [
        binding for variable, binding in bindings if isinstance(binding, LocalFunction) and binding.variable is variable
    ]


def passed(closure: LocalFunction) -> list[tuple[Variable, Local]]:
    """The extra arguments. Which they are is settled where it is defined, whichever lifted function calls it."""
    found: list[tuple[Variable, Local]] = []
    for variable in reach(closure.origin):
        if _is_passed(closure.origin.home, variable):
            binding = closure.home.lookup(variable)
            local = binding.lifted if isinstance(binding, LocalFunction) else binding
            if isinstance(local, Local):
                found.append((variable, local))
            else:
                closure.home.job.materialize(
                    closure.scope.node, f"a function that calls it does not have `{variable.name}`"
                )
    return found


def _is_passed(home: Cursor, variable: Variable) -> bool:
    binding = home.lookup(variable)
    if isinstance(binding, LocalFunction):
        return binding.variable is variable and bool(binding.lifted)
    if not isinstance(binding, Local) or binding.lent_to:
        return isinstance(binding, Local)
    if variable.pinned or variable.deleted:
        return False
    if not home.activation.owner(variable).scope:
        return home.is_final(variable)
    # A frame can outlive its call, in a traceback. It must not keep a value that the variable has given up by then.
    return variable.steady and not is_rebound_after_capture(variable)


def define(cx: Cursor, closure: LocalFunction, holder: Local, as_defaults: bool = False) -> None:
    """Define the lifted function. A consumer that calls it by itself gets one that has the values `as_defaults`."""
    scope = closure.scope
    assert isinstance(scope.node, Function)
    for helper in helpers(closure):
        helper.is_sealed = True
        if helper.is_made:
            cx.job.materialize(helper.scope.node, "it may escape, and a lifted function calls it")
    base = None if as_defaults else _base_case(cx, closure)
    fill = partial(units.as_written, start=scope.statements.index(base) + 1 if base else 0)
    emit_function(cx, closure, holder, making.parameter_names(scope.node), fill, as_defaults)


def emit_function(
    cx: Cursor,
    closure: LocalFunction,
    holder: Local,
    own_parameters: list[str],
    fill: Callable[[Cursor], None],
    as_defaults: bool = False,
) -> None:
    node, job = closure.scope.node, cx.job
    cx, unit = making.start_unit(unobservably(cx), closure.scope)
    outer, at, holder.is_filled = Activation(None, None), cx.at(node), True
    inner = units.inside(cx, unit, outer)
    parameters = {variable: parameter_for(cx, unit, variable) for variable, _ in passed(closure)}
    if len(parameters) > limits.LIFTED_VALUES:
        job.materialize(node, f"it would need more than {limits.LIFTED_VALUES} extra arguments")
        return
    own_names = closure.scope.globals.union(*(scope.variables for scope in closure.scope.sharing_its_frame()))
    for variable in reach(closure):
        binding = cx.lookup(variable)
        if isinstance(binding, LocalFunction) and binding.variable is variable:
            lent = outer.bindings[variable] = LocalFunction(inner.but(activation=outer), binding.scope, variable)
            lent.is_lent, lent.lifted, lent.origin = True, parameters.get(variable), binding.origin
        elif variable in parameters:
            parameter = outer.bindings[variable] = parameters[variable]
            parameter.lent_to, parameter.final = node, cx.is_final(variable)
        else:
            shared = binding if isinstance(binding, Const) else captured(cx, closure.scope, variable, False)
            outer.bindings[variable] = shared
            if isinstance(shared, Local) and variable not in closure.scope.free:
                unit.helpers_cells.add(shared.name)
            if isinstance(shared, Local) and shared.name in own_names:
                job.materialize(node, f"two variables are named `{shared.name}`")
    names = own_parameters + [parameter.name for parameter in parameters.values()]
    defaults = extra_arguments(cx, closure, at) if as_defaults else []
    cx.emit(units.function(holder.name, units.signature(names, defaults, at), units.function_body(inner, fill), inner))


def extra_arguments(cx: Cursor, closure: LocalFunction, at: Place) -> list[ast.expr]:
    for variable in reach(closure):
        if not closure.home.is_bound(variable):
            cx.job.materialize(closure.scope.node, f"`{variable.name}` may be unbound, and the error would change")
    extra, scope = passed(closure), cx.scope
    while not scope.has_frame and scope.parent:
        for name in scope.variables.keys() & {local.name for _, local in extra}:
            cx.job.materialize(closure.scope.node, f"a comprehension hides the `{name}` that it captures")
        scope = scope.parent
    return [nodes.name(local.name, at) for _, local in extra]


def _base_case(cx: Cursor, closure: LocalFunction) -> ast.If | None:
    """A recursive function's opening `if ...: return`, which its callers run, since half of all calls end there."""
    scope, node = closure.scope, closure.scope.node
    if (
        not isinstance(node, ast.FunctionDef)
        or closure.variable not in scope.free
        or node in cx.job.constraints.tests_own_base_case
    ):
        return None
    first = node.body[has_docstring(node)] if node.body[has_docstring(node) + 1 :] else None
    if not isinstance(first, ast.If) or first.orelse or not isinstance(first.body[0], ast.Return):
        return None
    variables = [scope.facts.variable.get(part) for part in ast.walk(first) if isinstance(part, ast.Name)]
    is_simple = not first.body[1:] and all(isinstance(part, SIMPLE) for part in ast.walk(first))
    reads_locals = any(not variable or variable.scope is scope and not variable.parameter for variable in variables)
    rebinds = _rebinds_parameter(scope)
    return first if is_simple and not reads_locals and not rebinds and cx.job.enabled("inline") else None


def call(cx: Cursor, node: ast.Call, closure: LocalFunction, match: arguments.Match, tests: list[ast.expr]) -> ast.expr:
    assert closure.lifted and isinstance(closure.scope.node, Function)
    scope, function, at, written = closure.scope, closure.lifted.name, cx.at(node), arguments.operands(node)
    order = scope.arguments.posonlyargs + scope.arguments.args + scope.arguments.kwonlyargs
    is_reordered = [match.given[parameter] for parameter in order if parameter in match.given] != written
    base = _base_case(cx, closure)
    if not cx.can_emit_statements and base:
        cx.job.require(cx.job.constraints.tests_own_base_case, scope.node)
    elif is_reordered and (not cx.can_emit_statements or _rebinds_parameter(scope)):
        cx.job.materialize(scope.node, "its keyword arguments are out of order")
    if not cx.can_emit_statements and cx.job.needs_retry:
        return nodes.abandoned(at)
    closure.origin.home.decide(scope.node, "closure", "lift", True, "it gets its captured values as arguments")

    def given(inner: Cursor) -> list[ast.expr]:
        lowered = operands(inner, written)
        values = dict(zip(written, map(inner.spill, lowered) if base or is_reordered else lowered, strict=True))
        return [
            values[match.given[parameter]]
            if parameter in match.given
            else closure.default(cx, match.defaulted[parameter], at)
            for parameter in order
        ]

    def called(values: list[ast.expr]) -> ast.expr:
        return nodes.call(nodes.name(function, at), values + extra_arguments(cx, closure, at), at)

    def fast(outer: Cursor, destination: Destination) -> None:
        values = given(outer)
        if not base:
            destination.deliver(outer, called(values), at)
            return
        bindings: Bindings = dict.fromkeys(scope.variables.values(), Binding())
        for parameter, value in zip(order, values, strict=True):
            bindings[scope.facts.variable[parameter]] = outer.job.atoms.get(value) or Const(value)
        inner = enter(outer.branch(), scope, closure.home.activation, at, bindings)
        outer.job.growth_left += scope.size
        inner.activation.destination = destination
        statement(inner, base)
        destination.deliver(outer.following(inner), called(values), at)
        outer.emit(Labelled(inner.activation.end, inner.out, at))
        outer.temps += inner.temps

    return guarded(cx, node, tests, fast) if tests or base else called(given(cx))
