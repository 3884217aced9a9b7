"""`defaults`: a sort key gets what it captures as default arguments, so its owner needs no cells.

sorted(words, key=lambda w: w + suffix)  ->  sorted(words, key=lambda w, suffix=suffix: w + suffix)
"""

import ast

from cellopt.analysis.captures import exact_type
from cellopt.rewrite.closures import lift
from cellopt.rewrite.closures.local_functions import local_function_in
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.calls import written_call
from cellopt.rewrite.lower.expressions import expr
from cellopt.runtime.known import KNOWN


def _key_function(cx: Cursor, node: ast.expr | None) -> LocalFunction | None:
    closure = (
        local_function_in(cx, node)
        if node and cx.job.enabled("defaults") and cx.can_emit_statements and cx.may_rewrite
        else None
    )
    if not closure or closure.is_made or closure.lifted:
        return None
    if [node] != (closure.variable.loads if closure.variable else [closure.scope.node]):
        return None  # another use could patch it
    scope, written = closure.scope, closure.scope.arguments
    takes_one = len(written.posonlyargs + written.args) == 1 and not (written.kwonlyargs or written.defaults)
    if (
        not takes_one
        or scope.is_async
        or scope.globals & cx.unit.names  # it is defined here, which may be inside another function
        or not lift.can_take_more(scope)
        or not all(map(closure.home.is_bound, scope.free))
    ):
        return None
    return closure if lift.passed(closure) else None


def with_key(cx: Cursor, node: ast.expr | None) -> Cursor:
    """A cursor for a call that is known to reach `sorted` or `list.sort`, with `node` as its key."""
    closure = _key_function(cx, node)
    if not closure or not node:
        return cx
    holder = cx.temp("key")
    lift.define(closure.home.moved_to(cx), closure, holder, as_defaults=True)
    closure.home.decide(closure.scope.node, "closure", "defaults", True, "it gets captured values as default arguments")
    return cx.but(substitutes=cx.substitutes | {node: holder.read(cx, cx.at(node))})


def sort(cx: Cursor, node: ast.Call) -> ast.expr | None:
    key = next((keyword.value for keyword in node.keywords if keyword.arg == "key"), None)
    callee, at = node.func, cx.at(node)
    is_method = isinstance(callee, ast.Attribute) and callee.attr == "sort" and not cx.in_model
    if (
        not key
        or not (is_method or guards.known_callable(cx, callee) is KNOWN["builtins.sorted"])
        or not _key_function(cx, key)
    ):
        return None
    if isinstance(callee, ast.Attribute) and is_method:
        receiver = cx.spill(expr(cx, callee.value), "receiver")
        tests = [] if exact_type(callee.value, cx.facts) is list else [guards.has_type(receiver, "list", at)]
        cx = cx.but(substitutes=cx.substitutes | {callee.value: receiver})
    else:
        tests = [guards.is_builtin(cx, callee, "sorted")]

    def fast(inner: Cursor, destination: Destination) -> None:
        destination.deliver(inner, written_call(with_key(inner, key), node), at)

    return guards.guarded(cx, node, tests, fast)
