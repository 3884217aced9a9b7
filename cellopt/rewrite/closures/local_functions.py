"""Picks the local functions whose every use is known, and stands in for their definitions."""

import ast
from collections.abc import Callable
from functools import partial

from cellopt import limits
from cellopt.analysis.captures import definition, in_loop_since, is_bound, is_cold
from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.rewrite.closures import lift, making
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.inliner import unobservably
from cellopt.runtime.known import ROWS

# The only attributes that can take a function without making it.
TAKERS = {"sort", *(known.name for known in ROWS if known.callback)}


def local_function(cx: Cursor, variable: Variable) -> LocalFunction | None:
    node, job = definition(variable), cx.job
    if not isinstance(node, Function) or node in job.constraints.materialized or cx.facts.scope[node].decorators:
        return None
    scope = cx.facts.scope[node]
    if reason := _why_real(cx, variable, scope):
        job.reasons[node] = reason
        return None
    closure = LocalFunction(cx, scope, variable)
    if node in job.constraints.lifted:
        closure.lifted = cx.kept_temp(variable.name)
    for statement in job.exposure.needed_at(variable):
        job.needed_before.setdefault(statement, []).append(variable)
        job.mark_dirty(statement)
    return closure


def _why_real(cx: Cursor, variable: Variable, scope: Scope) -> str:
    facts = cx.facts
    if scope.holds_class or isinstance(scope.node, ast.Lambda) and scope.yields:
        return "it defines a class" if scope.holds_class else "it is a lambda that yields"
    if not variable.loads and not cx.job.enabled("dead"):
        return "nothing uses it"
    needed, defined = cx.job.exposure.needed_at(variable), facts.point[scope.node]
    for statement in needed:
        point = facts.point[statement]
        is_rare = is_cold(variable.scope, defined, point) and not in_loop_since(defined, point)
        if not is_rare or len(needed) > limits.SUNK_COPIES or not variable.bound_at(point):
            return f"the call on line {statement.lineno} leads to code that may look it up in the frame"
    if any(isinstance(part, ast.Starred) for part in making.header(cx, scope.node)):  # type: ignore[arg-type]
        return "an annotation is unpacked"
    for load in variable.loads:
        user = facts.user[load]
        if user.outside_comprehensions(variable.scope) is variable.scope and not is_bound(load, variable):
            return f"`{variable.name}` may be unbound on line {load.lineno}"
        use = facts.use_of(load)
        is_passed = isinstance(use, ast.Call) and (
            isinstance(use.func, ast.Name)
            or getattr(use.func, "attr", "") in TAKERS
            or cx.job.calls.guarded_method(use, user)
        )
        if user is variable.scope and not is_passed and not is_cold(user, facts.point[scope.node], facts.point[load]):
            return f"it escapes on line {load.lineno}"
    return ""


def define(cx: Cursor, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign | ast.AnnAssign) -> bool:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", node)
    closure = cx.binding(target)
    if not isinstance(closure, LocalFunction) or getattr(node, "value", node) is None:
        return isinstance(closure, LocalFunction)
    assert isinstance(closure.scope.node, Function)
    parts = making.header(cx, closure.scope.node)
    if cx.loops and parts[1:]:  # the last turn's function keeps its defaults until all the new ones are there
        cx = cx.but(substitutes=cx.substitutes | {part: cx.spill(expr(cx, part)) for part in parts})
    header: dict[ast.AST, ast.expr] = {part: _evaluated(cx, part, partial(_kept, cx, closure, part)) for part in parts}
    cx.emit(closure.define(cx, header))
    if cx.handled:
        cx.emit(ast.Pass(**cx.at(node)))  # a `finally` block leaves its frame at the line of its last statement
    if closure.lifted:
        lift.define(cx, closure, closure.lifted)
    elif not cx.job.enabled("dead"):
        closure.make(unobservably(cx).but(may_rewrite=False, is_fallback=True), cx.temp("unused"))
    return True


def _kept(cx: Cursor, closure: LocalFunction, part: ast.expr, hint: str) -> Local:
    """Copies of a loop's body share it, so that each turn releases the value of the turn before."""
    earlier = cx.job.atoms.get(closure.home.substitutes.get(part, part))
    return earlier if isinstance(earlier, Local) else cx.kept_temp(hint)


def _evaluated(cx: Cursor, part: ast.expr, temp: Callable[[str], Local]) -> ast.expr:
    """A default or an annotation, saved for when the function is called or made."""
    value = expr(cx, part)
    return value if type(value) is ast.Constant else cx.store(temp("default"), value, cx.at(part))


def local_function_in(cx: Cursor, node: ast.expr) -> LocalFunction | None:
    """`node` as a function that inlined code can call without making it. Emits nothing."""
    if isinstance(binding := cx.binding(node), LocalFunction):
        return binding
    if isinstance(binding, Local) and isinstance(real := binding.function, LocalFunction):
        return real if real.variable and real.home.is_bound(real.variable) else None
    if not isinstance(node, ast.Lambda) or node in cx.job.constraints.materialized or cx.facts.scope[node].yields:
        return None
    if not all(is_inert(cx, part) for part in making.header(cx, node)):
        return None
    return LocalFunction(cx, cx.facts.scope[node], None)


def evaluate_function_argument(cx: Cursor, closure: LocalFunction, node: ast.expr) -> None:
    """Evaluate an argument for which `local_function_in` gave `closure`."""
    if isinstance(node, ast.Lambda):
        header: dict[ast.AST, ast.expr] = {part: _evaluated(cx, part, cx.temp) for part in making.header(cx, node)}
        cx.emit(closure.define(cx, header))


def is_inert(cx: Cursor, node: ast.expr) -> bool:
    """Evaluating it cannot fail or have an effect, and its value does not depend on when that is done."""
    if isinstance(node, ast.Lambda):
        return all(is_inert(cx, part) for part in making.header(cx, node))
    if isinstance(node, ast.Name) and (variable := cx.facts.variable.get(node)):
        if cx.activation.owner(variable).scope is None:
            return cx.is_final(variable)
        return variable.steady and cx.is_bound(variable)
    return isinstance(node, ast.Constant) or node in cx.substitutes
