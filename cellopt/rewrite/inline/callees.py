"""Finds the function that a call reaches, says whether it can be inlined there, and guards that."""

import ast

from cellopt.analysis import arguments, entry
from cellopt.analysis.captures import is_literal
from cellopt.analysis.module import Definition, constant_key
from cellopt.analysis.scopes import Scope
from cellopt.ir import nodes
from cellopt.limits import Declined
from cellopt.rewrite.closures import lift
from cellopt.rewrite.closures.local_functions import evaluate_function_argument, local_function_in
from cellopt.rewrite.closures.real_functions import RealFunction
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Activation
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline import parameters
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.inliner import Bindings, obstacle
from cellopt.rewrite.packs import slots


class Callee:
    """A function of this module, and one call of it that matches its parameters."""

    def __init__(
        self, cx: Cursor, node: ast.Call, scope: Scope, match: arguments.Match, closure: LocalFunction | None
    ) -> None:
        self.node, self.scope, self.match, self.closure = node, scope, match, closure
        self.home = closure.home.activation if closure else Activation(None, None)
        self.callbacks = parameters.callbacks(cx, scope, match)
        self.plan: entry.Plan | None = None
        if any(entry.packs(scope)) and cx.job.enabled("slots"):
            self.plan = entry.plan(scope, len(match.extra), list(match.extra_keywords))
        is_whole = self.plan and all(pack in self.plan.values for pack in entry.packs(scope) if pack)
        if self.plan and (not is_whole or self.plan.builtins & cx.unit.names):
            self.plan = None
        self.definition: Definition | None = None

    def obstacle(self, cx: Cursor) -> str:
        if reason := obstacle(cx, self.scope, self.home):
            return reason
        if cx.expects_errors and self.scope.raises:
            return "it raises errors that its caller catches, and those are dearer in inlined code"
        if isinstance(self.closure, RealFunction) and self.match.defaulted:
            if self.closure.may_be_patched() or not all(map(is_literal, self.match.defaulted.values())):
                return "it has to exist, and its defaults cannot be guarded"
        if self.closure and _is_mutually_recursive(self.closure):
            return "it is recursive through other functions"
        if isinstance(self.scope.node, ast.Lambda):
            return ""
        calls = cx.job.calls
        for parameter in calls.called_parameters(self.scope):
            given = next((node for name, node in self.match.given.items() if name.arg == parameter.name), None)
            target = self.callbacks[given].scope if given in self.callbacks else given and calls.target(given, cx.scope)
            if target is not True and (
                not isinstance(target, Scope | Definition)
                or calls.unseen_call(target)
                or isinstance(target, Scope)
                and calls.called_parameters(target)
            ):
                return f"it calls `{parameter.name}`, which may look at its frame"
        return ""

    def guards(self, cx: Cursor) -> list[ast.expr]:
        at = cx.at(self.node.func)
        tests = self.closure.guards(cx, at) if self.closure else _is_unchanged(cx, self)
        for name in sorted(self.plan.builtins if self.plan else ()):
            tests.append(guards.is_original(nodes.name(name, at), name, at))
        return tests

    def bind(self, cx: Cursor, now: bool = False) -> Bindings:
        scope, match, at = self.scope, self.match, cx.at(self.node)
        if self.closure:
            evaluate_function_argument(cx, self.closure, self.node.func)
        bindings, extra = parameters.pass_arguments(cx, scope, self.node, match, self.callbacks, now)
        for parameter, default in match.defaulted.items():
            value = (
                self.closure.default(cx, default, at) if self.closure else nodes.constant(ast.literal_eval(default), at)
            )
            variable = scope.facts.variable[parameter]
            bindings[variable] = inliner.hold(cx, variable, value)
        if any(entry.packs(scope)):
            given: dict[int | str, ast.expr] = dict(enumerate(extra[node] for node in match.extra))
            given.update({name: extra[node] for name, node in match.extra_keywords.items()})
            bindings |= slots.bind_packs(cx, scope, self.plan, given, at)
        return bindings

    def enter(self, cx: Cursor, bindings: Bindings, call: nodes.Place) -> Cursor:
        if self.closure:
            self.closure.origin.home.decide(self.scope.node, "closure", "inline", True, "its calls are inlined")
        else:
            cx.job.inlines_module_function = True
            cx.decide(self.node, "call", "inline", True, f"`{self.scope.name}` is inlined behind a guard")
        if self.plan:
            cx.decide(self.node, "entry", "slots", True, f"the arguments of `{self.scope.name}` become variables")
        return inliner.enter(cx, self.scope, self.home, call, bindings)

    @property
    def start(self) -> int:
        return self.plan.resume if self.plan else 0


def _is_mutually_recursive(closure: LocalFunction) -> bool:
    """Copies of such a cycle would use up the budget that its small helpers need."""
    users = (closure.home.lookup(variable) for variable in lift.reach(closure) if variable is not closure.variable)
    return any(isinstance(user, LocalFunction) and closure.variable in user.scope.free for user in users)


def _is_unchanged(cx: Cursor, callee: Callee) -> list[ast.expr]:
    """The global is still a plain function with the code, and if need be the defaults and globals, that it had."""
    at, function = cx.at(callee.node.func), expr(cx, callee.node.func)
    tests = [guards.has_type(function, "function", at), guards.has_code(function, callee.definition, at)]
    if _uses_globals(callee):
        tests.append(nodes.same(nodes.attribute(function, "__globals__", at), nodes.call("globals", [], at), at))
    tests = guards.once_in_loop(cx, function, callee.definition, tests, at)
    if callee.match.defaulted:
        defaults = cx.opaque(nodes.constant(_literal_defaults(cx, callee.scope), at), at)
        tests.append(nodes.same(nodes.attribute(function, "__defaults__", at), defaults, at))
    return tests


def _uses_globals(callee: Callee) -> bool:
    scope = callee.scope
    if not callee.plan or not scope.globals:
        return bool(scope.globals)
    rest = (node for statement in scope.statements[callee.start :] for node in ast.walk(statement))
    return any(isinstance(node, ast.Name) and node not in scope.facts.variable for node in rest)


def _literal_defaults(cx: Cursor, scope: Scope) -> object:
    """Literal defaults are one constant of the module, which the function holds until they are replaced."""
    if not all(isinstance(default, ast.Constant) for default in scope.arguments.defaults):
        return None
    return cx.job.module.constants.get(constant_key(tuple(map(ast.literal_eval, scope.arguments.defaults))))


def _module_callee(cx: Cursor, node: ast.Call) -> Callee | None:
    """A module's function pays for its guard only if that also saves a closure, or packing its arguments."""
    job = cx.job
    if not isinstance(node.func, ast.Name) or node.func in cx.facts.variable or cx.in_model or not cx.may_rewrite:
        return None
    definition = job.module.globals.get(node.func.id)
    if not definition or definition.is_class:
        return None
    if node.func.id not in job.shared.inlinable and not any(
        local_function_in(cx, part) for part in arguments.operands(node)
    ):
        return None
    try:
        scope = definition.scope
    except Declined:
        return None
    match = arguments.match(scope.arguments, node)
    if not match or scope.decorators or definition.code.co_freevars:
        return None
    callee = Callee(cx, node, scope, match, None)
    callee.definition = definition
    if not callee.callbacks and (not callee.plan or slots.packs_to_build(scope, callee.plan)):
        return None
    if callee.callbacks and not job.enabled("inline"):
        return None
    reason = job.shared.exclusions.reason(definition) or callee.obstacle(cx)
    if match.defaulted and (set(match.defaulted) & set(scope.arguments.kwonlyargs) or not _literal_defaults(cx, scope)):
        reason = reason or "its defaults cannot be guarded"
    is_importable = cx.unit is job.root and isinstance(cx.unit.scope.node, ast.stmt) and not cx.unit.scope.decorators
    if (job.function.is_local or not is_importable) and not scope.globals.isdisjoint(job.module.assigned):
        reason = reason or "cloudpickle would ship the globals that it uses along with its caller"
    if reason:
        cx.decide(node, "call", "inline", False, f"`{scope.name}` is not inlined: {reason}")
    return None if reason else callee


def find_callee(cx: Cursor, node: ast.Call) -> Callee | None:
    """The function that `node` calls, if it can be inlined here."""
    closure = local_function_in(cx, node.func)
    if not closure:
        return _module_callee(cx, node)
    match = arguments.match(closure.scope.arguments, node)
    if not match or not cx.job.enabled("inline"):
        cx.job.reasons[closure.scope.node] = "inlining is switched off" if match else "a call does not match it"
        return None
    callee = Callee(cx, node, closure.scope, match, closure)
    if reason := callee.obstacle(cx):
        cx.job.reasons[closure.scope.node] = reason
        if cx.may_rewrite:
            closure.origin.home.decide(closure.scope.node, "closure", "inline", False, reason)
        return None
    return callee
