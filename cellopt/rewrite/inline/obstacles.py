"""Why a function cannot be inlined at a call, beyond what `lower.inliner.obstacle` asks of every scope.

Each function returns the reason, which is empty if there is none.
"""

import ast
from collections.abc import Container, Mapping

from cellopt import limits
from cellopt.analysis.arguments import Match
from cellopt.analysis.captures import is_literal
from cellopt.analysis.entry import packs
from cellopt.analysis.generators import gives_generator
from cellopt.analysis.module import Definition, constant_key
from cellopt.analysis.scopes import Scope
from cellopt.analysis.shipping import ships_more
from cellopt.options import MODULE_CALLS
from cellopt.rewrite.closures import lift
from cellopt.rewrite.closures.real_functions import RealFunction
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.cursor import Cursor


def why_not_called(cx: Cursor, scope: Scope, match: Match, callbacks: Mapping[ast.expr, LocalFunction]) -> str:
    """For any function."""
    if cx.expects_errors and scope.raises:
        return "it raises errors that its caller catches, and those are dearer in inlined code"
    if isinstance(scope.node, ast.Lambda):
        return ""
    calls = cx.job.calls
    for parameter in sorted(calls.called_parameters(scope), key=lambda variable: variable.name):
        given = next((node for name, node in match.given.items() if name.arg == parameter.name), None)
        target = given and (callbacks[given].scope if given in callbacks else calls.target(given, cx.scope))
        if target is not True and (
            not isinstance(target, Scope | Definition)
            or calls.unseen_call(target)
            or isinstance(target, Scope)
            and calls.called_parameters(target)
        ):
            return f"it calls `{parameter.name}`, which may look at its frame"
    return ""


def why_not_local(closure: LocalFunction, match: Match) -> str:
    if isinstance(closure, RealFunction) and match.defaulted:
        if closure.may_be_patched() or not all(map(is_literal, match.defaulted.values())):
            return "it has to exist, and its defaults cannot be guarded"
    # Copies of such a cycle would use up the budget that its small helpers need.
    users = (closure.home.lookup(variable) for variable in lift.reach(closure) if variable is not closure.variable)
    if any(isinstance(user, LocalFunction) and closure.variable in user.scope.free for user in users):
        return "it is recursive through other functions"
    return ""


def why_not_guarded(cx: Cursor, definition: Definition, match: Match) -> str:
    """For a function or a method of the module."""
    job, scope = cx.job, definition.scope
    if reason := job.shared.exclusions.reason(definition):
        return reason
    if not job.enabled(MODULE_CALLS):
        return "it keeps the code that Python compiled, which no guard can expect"
    if job.calls.leads_back(definition, job.function):
        return "it is recursive, and a guard cannot hold the code that it is in"
    if match.defaulted and (match.defaulted.keys() & scope.arguments.kwonlyargs or not literal_defaults(cx, scope)):
        return "its defaults cannot be guarded"
    if ships_more(job.function, definition, is_nested=cx.unit is not job.root):
        return "cloudpickle would ship the globals that it uses along with its caller"
    return ""


def literal_defaults(cx: Cursor, scope: Scope) -> object:
    """Literal defaults are one constant of the module, which the function holds until they are replaced."""
    if not all(isinstance(default, ast.Constant) for default in scope.arguments.defaults):
        return None
    return cx.job.module.constants.get(constant_key(tuple(map(ast.literal_eval, scope.arguments.defaults))))


def why_not_drained(cx: Cursor, scope: Scope, streams: Container[str]) -> str:
    """For a function that gives a generator. `streams` are its parameters whose arguments are fused too."""
    if reason := _why_not_a_loop(scope):
        return reason
    for step in scope.yields:
        if not isinstance(step, ast.YieldFrom) or _is_fresh(cx, scope, step.value):
            continue
        if delegate := delegate_of(cx, scope, step):
            if delegate is scope or cx.job.calls.why_not_inlined(delegate) or _why_not_a_loop(delegate):
                return f"it delegates to `{delegate.name}`, which is recursive or cannot be fused"
        elif getattr(step.value, "id", "") not in streams:
            return "it delegates to an iterator that it would have to close"
    return ""


def _why_not_a_loop(scope: Scope) -> str:
    if len(scope.yields) > limits.YIELDS:
        return f"it yields in more than {limits.YIELDS} places"
    if scope.yields and any(statement.value for statement in scope.returns) or any(packs(scope)):
        return "it returns a value, or packs its arguments"
    return ""


def _is_fresh(cx: Cursor, scope: Scope, node: ast.expr) -> bool:
    """No one else holds what `yield from` delegates to, so it need not be closed by name."""
    if isinstance(node, ast.Call):
        target = cx.job.calls.target(node.func, scope)
        is_local = isinstance(target, Scope) and target.is_generator and node.func in scope.facts.variable
        return is_local or cx.job.calls.origin(node.func, scope) == "builtins.range"
    return isinstance(node, ast.GeneratorExp | ast.List | ast.Tuple | ast.ListComp)


def delegate_of(cx: Cursor, scope: Scope, step: ast.Yield | ast.YieldFrom) -> Scope | None:
    """The module's function or method whose generator `step` delegates to."""
    call, calls = step.value, cx.job.calls
    if not isinstance(step, ast.YieldFrom) or not isinstance(call, ast.Call) or call.func in scope.facts.variable:
        return None
    method = calls.guarded_method(call, scope)
    target = method.scope if method else calls.target(call.func, scope)
    return target if isinstance(target, Scope) and gives_generator(target) else None


def delegates_behind_guard(cx: Cursor, scope: Scope) -> bool:
    return any(delegate_of(cx, scope, step) for step in scope.yields)
