"""Finds the function that a call reaches, if it can be inlined there and that pays, and guards it."""

import ast

from cellopt import versions
from cellopt.analysis import arguments, entry
from cellopt.analysis.candidates import is_small
from cellopt.analysis.generators import gives_generator
from cellopt.analysis.module import Definition
from cellopt.analysis.scopes import Scope
from cellopt.analysis.short_loops import is_in_short_loop
from cellopt.ir import nodes
from cellopt.limits import Declined
from cellopt.rewrite.closures.local_functions import evaluate_function_argument, local_function_in
from cellopt.rewrite.closures.real_functions import RealFunction
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Activation
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline import early, obstacles, parameters
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.calls import METHOD_CALL_ARGUMENTS, call_place
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.inliner import Bindings
from cellopt.rewrite.lower.method_lookup import MethodLookup
from cellopt.rewrite.lower.streams import Operand, Stream
from cellopt.rewrite.packs import slots


class Callee:
    """A function of this module, and one call of it that matches its parameters."""

    def __init__(
        self, cx: Cursor, node: ast.Call, function: LocalFunction | Definition, match: arguments.Match
    ) -> None:
        self.caller, self.node, self.scope, self.match = cx, node, function.scope, match
        self.closure = function if isinstance(function, LocalFunction) else None
        self.definition = function if isinstance(function, Definition) else None
        self.lookup = MethodLookup(node, node.func) if isinstance(node.func, ast.Attribute) else None
        self.home = self.closure.home.activation if self.closure else Activation(None, None)
        self.callbacks = parameters.callbacks(cx, self.scope, match)
        self.streams: dict[ast.expr, Stream] = {}  # arguments that are fused into it
        self.plan: entry.Plan | None = None
        if any(entry.packs(self.scope)) and cx.job.enabled("slots"):
            self.plan = entry.plan(self.scope, len(match.extra), list(match.extra_keywords))
        is_whole = self.plan and all(pack in self.plan.values for pack in entry.packs(self.scope) if pack)
        if self.plan and (not is_whole or self.plan.builtins & cx.unit.names):
            self.plan = None

    def obstacle(self) -> str:
        cx = self.caller
        return (
            (self.definition and obstacles.why_not_guarded(cx, self.definition, self.match))
            or inliner.obstacle(cx, self.scope, self.home)
            or obstacles.why_not_called(cx, self.scope, self.match, self.callbacks)
            or (obstacles.why_not_local(self.closure, self.match) if self.closure else "")
        )

    def decline(self, reason: str) -> None:
        cx = self.caller
        if not self.closure or isinstance(self.closure, RealFunction):  # whose `def` says why it is made
            cx.decide(self.node, "call", "inline", False, f"`{self.scope.name}` is not inlined: {reason}")
            return
        cx.job.reasons[self.scope.node] = reason
        if cx.may_rewrite:
            self.closure.origin.home.decide(self.scope.node, "closure", "inline", False, reason)

    def place(self, cx: Cursor) -> nodes.Place:
        return call_place(cx, self.node)

    def operands(self, cx: Cursor) -> list[Operand]:
        """To be evaluated with `early.evaluate`, before the guards are asked for."""
        return early.operands_of(cx, self.node, self.callbacks | self.streams, self.lookup)

    def guards(self, cx: Cursor) -> list[ast.expr]:
        at = cx.at(self.node.func)
        if self.closure:
            tests = self.closure.guards(cx, at)
        elif self.lookup:
            tests = self.lookup.guards(cx, self._is_unchanged(cx, self.lookup.function.read(cx, at)))
        else:
            tests = self._is_unchanged(cx, expr(cx, self.node.func))
        for name in sorted(self.plan.builtins if self.plan else ()):
            builtin = nodes.name(name, at)
            tests += guards.once_in_loop(cx, builtin, name, [guards.is_original(builtin, name, at)], at)
        return tests

    def _is_unchanged(self, cx: Cursor, function: ast.expr) -> list[ast.expr]:
        """It is still a plain function with the code, and if need be the defaults and globals, that it had."""
        at, uses_globals = cx.at(self.node.func), self._uses_globals()
        tests = [guards.has_type(function, "function", at), guards.has_code(function, self.definition, at)]
        if uses_globals:
            tests.append(nodes.same(nodes.attribute(function, "__globals__", at), nodes.call("globals", [], at), at))
        tests = guards.once_in_loop(cx, function, (self.definition, uses_globals), tests, at)
        if self.match.defaulted:
            defaults = cx.opaque(nodes.constant(obstacles.literal_defaults(cx, self.scope), at), at)
            tests.append(nodes.same(nodes.attribute(function, "__defaults__", at), defaults, at))
        return tests

    def _uses_globals(self) -> bool:
        scope = self.scope
        if not self.plan or not scope.globals:
            return bool(scope.globals)
        rest = (node for statement in scope.statements[self.start :] for node in ast.walk(statement))
        return any(isinstance(node, ast.Name) and node not in scope.facts.variable for node in rest)

    def bind(self, cx: Cursor, now: bool = False) -> Bindings:
        scope, match, at = self.scope, self.match, cx.at(self.node)
        if self.closure:
            evaluate_function_argument(cx, self.closure, self.node.func)
        if self.lookup:
            self.lookup.release(cx)
        call, unmade = arguments.with_receiver(self.node), self.callbacks | self.streams
        bindings, extra = parameters.pass_arguments(cx, scope, call, match, unmade, now)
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
            name = self.scope.qualname if self.lookup else self.scope.name
            which = ", but only when the object has that very method" if self.lookup else ""
            self.caller.decide(self.node, "call", "inline", True, f"`{name}` is inlined behind a guard{which}")
        if self.plan:
            cx.decide(self.node, "entry", "slots", True, f"the arguments of `{self.scope.name}` become variables")
        return inliner.enter(cx, self.scope, self.home, call, bindings)

    @property
    def only_unpacks(self) -> bool:
        """Inlining it saves packing its arguments, which is the work of `slots`."""
        return bool(self.plan and not self.callbacks and not slots.packs_to_build(self.scope, self.plan))

    @property
    def start(self) -> int:
        return self.plan.resume if self.plan else 0


def _definition(cx: Cursor, node: ast.Call) -> Definition | None:
    """The module's function or method that `node` is expected to call, if that may be worth a guard."""
    job = cx.job
    if cx.in_model or not cx.may_rewrite or node.func in cx.facts.variable or node.func in cx.substitutes:
        return None
    if not isinstance(node.func, ast.Name):
        is_method_call = len(arguments.operands(node)) + 1 < METHOD_CALL_ARGUMENTS
        return job.calls.guarded_method(node, cx.scope) if is_method_call else None
    is_promising = node.func.id in job.shared.inlinable or any(
        local_function_in(cx, part) for part in arguments.operands(node)
    )
    definition = job.module.globals.get(node.func.id) if is_promising else None
    return definition if definition and not definition.is_class else None


def _module_callee(cx: Cursor, node: ast.Call) -> Callee | None:
    if not (definition := _definition(cx, node)):
        return None
    try:
        scope = definition.scope
    except Declined:
        return None
    match = arguments.match(scope.arguments, arguments.with_receiver(node))
    if not match or scope.decorators or definition.code.co_freevars or scope.is_async:
        return None
    return Callee(cx, node, definition, match)


def _local_callee(cx: Cursor, node: ast.Call, closure: LocalFunction) -> Callee | None:
    match = arguments.match(closure.scope.arguments, node)
    if not match or not cx.job.enabled("inline"):
        mismatch = f"the call on line {node.lineno} has `*` or `**`, or arguments that do not fit"
        cx.job.reasons[closure.scope.node] = "inlining is switched off" if match else mismatch
        return None
    return Callee(cx, node, closure, match)


def _unless_obstructed(callee: Callee | None) -> Callee | None:
    if callee and (reason := callee.obstacle()):
        callee.decline(reason)
        return None
    return callee


def _why_no_gain(cx: Cursor, callee: Callee) -> str:
    """Checking a function's code costs as much as calling it. So inlining must save more, or check once for a loop."""
    scope, node, closure = callee.scope, callee.node, callee.closure
    if not closure and (scope.yields or gives_generator(scope) and not callee.callbacks):
        if isinstance(cx.facts.parent[node], ast.YieldFrom):
            return "`yield from` becomes a loop only where its own generator is fused"
        reason = cx.job.reasons.get(node) or cx.job.reasons.get(scope.node)
        return reason or "its generator does not go straight into a known consumer, such as `any` or `for`"
    if callee.callbacks or callee.only_unpacks:
        return ""
    if closure:
        is_dear = cx.in_model or node.keywords or scope.is_generator or scope.is_async or any(entry.packs(scope))
        is_checked = isinstance(closure, RealFunction) and closure.may_be_patched()
        if is_dear or not is_checked or not versions.CALLS_BEAT_CODE_CHECKS:
            return ""
    elif not callee.definition or callee.lookup or not is_small(callee.definition):
        return "it is given no lambda or local function, and is too long for one call less to show"
    elif cx.expects_errors:
        return "its caller catches errors, and those are dearer in inlined code"
    if not (loops := guards.quiet_loops(cx)):
        return "it may be patched before each call, and checking its code would cost more than the call"
    if loops == 1 and is_in_short_loop(cx.job.module, node, cx.scope):
        return "its loop is too short to make up for checking its code"
    return ""


def find_callee(cx: Cursor, node: ast.Call) -> Callee | None:
    """The function that `node` calls for its result, if it can be inlined here."""
    closure = local_function_in(cx, node.func)
    callee = _local_callee(cx, node, closure) if closure else _module_callee(cx, node)
    if not callee or not closure and not cx.job.enabled("inline") and not callee.only_unpacks:
        return None
    if reason := _why_no_gain(cx, callee):
        if closure or cx.loops or gives_generator(callee.scope):  # nobody wonders about any other call
            callee.decline(reason)
        return None
    return _unless_obstructed(callee)


def find_generator(cx: Cursor, node: ast.Call) -> Callee | None:
    """The same for a call whose generator is drained."""
    closure = local_function_in(cx, node.func)
    callee = _local_callee(cx, node, closure) if closure else _module_callee(cx, node)
    return _unless_obstructed(callee) if callee and gives_generator(callee.scope) else None


def find_callback(cx: Cursor, node: ast.expr | None, arity: int) -> LocalFunction | None:
    """A lambda or a local function that can be inlined where a builtin would call it with `arity` arguments."""
    closure = local_function_in(cx, node) if node and cx.job.enabled("inline") else None
    if not closure or not node:
        return None
    scope, call = closure.scope, ast.Call(node, [ast.Constant(None) for _ in range(arity)], [])
    match = arguments.match(scope.arguments, call)
    if not match or scope.is_generator or scope.is_async:
        reason = "it is not a plain function of the arguments that it would get"
    else:
        reason = Callee(cx, call, closure, match).obstacle()
    if reason:
        cx.job.reasons[scope.node] = reason
    return None if reason else closure


def holds_inlinable_call(cx: Cursor, comprehension: Scope) -> bool:
    """Once it is a loop, one of the module's functions or methods is likely to be inlined in it."""
    job, statement = cx.job, cx.unit.activation.node
    is_quiet = bool(statement and job.exposure.is_quiet(statement, cx.unit.scope))
    for scope in comprehension.descendants():
        for call in scope.calls:
            function = job.shared.inlinable.get(getattr(call.func, "id", "")) or job.calls.guarded_method(call, scope)
            if function and (is_quiet or not is_small(function)):
                return True
    return False
