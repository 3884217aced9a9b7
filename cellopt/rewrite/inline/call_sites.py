"""`inline`: a call of a local function is replaced by its body. So is one of the module's, where that pays for a guard.

def advance():
    nonlocal position           while text[position] == " ":
    position += 1          ->       position += 1
while text[position] == " ":
    advance()
"""

import ast

from cellopt.analysis import arguments
from cellopt.ir import nodes
from cellopt.rewrite.closures import lift
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.inline import early
from cellopt.rewrite.inline.callees import Callee, find_callee
from cellopt.rewrite.lower import guards, inliner


def _expand(cx: Cursor, node: ast.expr, callee: Callee) -> ast.expr:
    cx = early.evaluate(cx, callee.operands(cx))
    scope, at, tests = callee.scope, callee.place(cx) if node is callee.node else cx.at(node), callee.guards(cx)
    if not tests and inliner.is_straight(scope):
        value = inliner.evaluate(callee.enter(cx, callee.bind(cx), at), callee.start)
        is_used_as_is = isinstance(cx.facts.parent[node], ast.Assign | ast.Return | ast.Expr)
        return value if is_used_as_is else cx.opaque(value, at)

    if tests and callee.closure and not callee.plan:  # the guard fails only once the function has been made
        cx = cx.but(substitutes=cx.substitutes | {callee.node.func: callee.closure.holder().read(cx, at)})

    def fast(inner: Cursor, destination: Destination) -> None:
        inliner.run(callee.enter(inner, callee.bind(inner), at), destination, callee.start)

    return guards.guarded(cx, node, tests, fast, is_last_step=not scope.has_handlers)


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    callee = find_callee(cx, node)
    if callee and not callee.scope.is_generator and not callee.scope.is_async:
        return _expand(cx, node, callee)
    return None


def awaited(cx: Cursor, node: ast.Await) -> ast.expr | None:
    callee = find_callee(cx, node.value) if isinstance(node.value, ast.Call) else None
    return _expand(cx, node, callee) if callee and callee.scope.is_async and callee.closure else None


def lifted_or_real(cx: Cursor, node: ast.Call) -> ast.expr | None:
    """A call that is not inlined goes to the lifted function, or else to the real one."""
    closure = cx.binding(node.func)
    if type(closure) is not LocalFunction:
        return None
    job, definition = cx.job, closure.scope.node
    match = arguments.match(closure.scope.arguments, node)
    if match and closure.lifted and not cx.is_fallback:
        may_be_made = closure.variable and not lift.is_only_called(closure.variable) and not closure.is_lent
        if cx.can_emit_statements and may_be_made:
            cx = early.evaluate(cx, early.operands_of(cx, node, {}))
        tests = closure.guards(cx, cx.at(node))
        if cx.can_emit_statements or not tests:
            return lift.call(cx, node, closure, match, tests)
    if not cx.is_fallback and closure.variable:
        why_not_lifted = lift.why_not(cx, closure.scope, closure.variable) if match and not closure.lifted else "-"
        if why_not_lifted:
            job.materialize(definition, job.reasons.get(definition) or "its result is an object that escapes")
        else:
            job.require(job.constraints.lifted, definition)
        return nodes.abandoned(cx.at(node))
    return None
