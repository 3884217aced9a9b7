"""`lift`: a local function that is only called gets its captured values as arguments, and needs no closure.

    def visit(node):                def visit(node, visit, found):
        found.append(node)     ->       found.append(node)
        visit(node.next)                visit(node.next, visit, found)
"""

import ast

from cellopt.analysis import arguments
from cellopt.analysis.captures import entry_point, in_loop_since
from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.rewrite import closures, nodes, units
from cellopt.rewrite.activations import quietly
from cellopt.rewrite.cells import captured
from cellopt.rewrite.cursor import Const, Cursor
from cellopt.rewrite.expressions import operands
from cellopt.rewrite.nodes import Place
from cellopt.rewrite.sink import Closure
from cellopt.rewrite.state import Activation, Local


def why_not(cx: Cursor, scope: Scope, variable: Variable | None) -> str:
    if not cx.job.enabled("lift") or variable is None:
        return "it is not lifted"
    if not can_take_more(scope):
        return "it cannot take more arguments"
    if not scope.free:
        return "it captures nothing"
    start, facts = entry_point(variable.scope), scope.facts
    is_repeated = any(
        facts.user[load].is_comprehension or facts.user[load] is variable.scope and in_loop_since(start, facts.point[load])
        for load in variable.loads
    )
    if is_repeated and variable not in scope.free and len(scope.free) > 2:
        return "it is called in a loop, where passing its captured values would cost more than their cells"
    return ""


def can_take_more(scope: Scope) -> bool:
    """A generator or a coroutine escapes, and so keeps its cells."""
    packs = scope.arguments.vararg or scope.arguments.kwarg
    is_plain = not (scope.is_generator or scope.is_async or packs or scope.has_private_names or scope.holds_class)
    return is_plain and all(variable.name != "__class__" for variable in scope.free)


def _reach(closure: Closure) -> list[Variable]:
    """The outer variables that it uses, itself or through the local functions that it calls."""
    found = dict(closure.scope.free)
    pending = list(found)
    for variable in pending:
        binding = closure.home.lookup(variable)
        if isinstance(binding, Closure) and binding.variable is variable:
            pending += [further for further in binding.scope.free if further not in found]
            found.update(binding.scope.free)
    return pending


def _passed(closure: Closure) -> list[tuple[Variable, Local]]:
    """The extra arguments."""
    passed: list[tuple[Variable, Local]] = []
    for variable in _reach(closure):
        binding = closure.home.lookup(variable)
        if isinstance(binding, Closure) and binding.variable is variable and binding.lifted:
            passed.append((variable, binding.lifted))
        elif isinstance(binding, Local) and (binding.lent_to or _is_passable(closure, variable)):
            passed.append((variable, binding))
    return passed


def _is_passable(closure: Closure, variable: Variable) -> bool:
    owner = closure.home.activation.owner(variable)
    is_still = variable.steady if owner.scope else closure.home.is_final(variable)
    return is_still and not variable.pinned and not variable.deleted


def emit_function(cx: Cursor, closure: Closure, holder: Local, as_defaults: bool = False) -> None:
    """Define the lifted function. A consumer that calls it by itself gets one that has the values `as_defaults`."""
    node, job = closure.scope.node, cx.job
    assert isinstance(node, Function)
    cx, unit = closures.start_unit(quietly(cx), closure.scope)
    outer, at = Activation(None, None), cx.at(node)
    inner = units.inside(cx, unit, outer)
    parameters = {variable: Local(job.fresh(variable.name), unit, variable=variable) for variable, _ in _passed(closure)}
    for variable in _reach(closure):
        binding = cx.lookup(variable)
        if isinstance(binding, Closure) and binding.variable is variable:
            binding.is_sealed = True
            if binding.is_made:
                job.keep(binding.scope.node, "it may escape, and a lifted function calls it")
            lent = outer.bindings[variable] = Closure(inner.but(activation=outer), binding.scope, variable)
            lent.is_lent, lent.lifted, lent.origin = True, parameters.get(variable), binding.origin
        elif variable in parameters:
            parameter = outer.bindings[variable] = parameters[variable]
            parameter.lent_to, parameter.final = node, cx.is_final(variable)
        else:
            shared = binding if isinstance(binding, Const) else captured(cx, closure.scope, variable, False)
            outer.bindings[variable] = shared
            if isinstance(shared, Local) and shared.name in closure.scope.variables:
                job.keep(node, f"two variables are named `{shared.name}`")
    names = closures.parameter_names(node) + [parameter.name for parameter in parameters.values()]
    defaults = _values(cx, closure, at) if as_defaults else []
    cx.emit(units.function(holder.name, units.signature(names, defaults, at), units.function_body(inner), inner))


def _values(cx: Cursor, closure: Closure, at: Place) -> list[ast.expr]:
    for variable in _reach(closure):
        if not closure.home.is_bound(variable):
            cx.job.keep(closure.scope.node, f"`{variable.name}` may be unbound, and the error would change")
    return [nodes.name(local.name, at) for _, local in _passed(closure)]


def call(cx: Cursor, node: ast.Call, closure: Closure, match: arguments.Match) -> ast.expr:
    assert closure.lifted and isinstance(closure.scope.node, Function)
    at, written = cx.at(node), arguments.operands(node)
    order = closure.scope.arguments.posonlyargs + closure.scope.arguments.args + closure.scope.arguments.kwonlyargs
    values = dict(zip(written, operands(cx, written), strict=True))
    if [match.given[parameter] for parameter in order if parameter in match.given] != written:
        if not cx.hoists:
            cx.job.keep(closure.scope.node, "its keyword arguments are out of order")
        values = {part: cx.spill(value) for part, value in values.items()}
    given = [
        values[match.given[parameter]] if parameter in match.given else closure.default(cx, match.defaulted[parameter], at)
        for parameter in order
    ]
    closure.origin.home.decide(closure.scope.node, "closure", "lift", True, "it gets its captured values as arguments")
    return nodes.call(nodes.name(closure.lifted.name, at), given + _values(cx, closure, at), at)
