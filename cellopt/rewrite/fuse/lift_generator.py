"""`lift` for a generator expression that stays a generator, and that a builtin runs to its end.

                                      def items(iterator, k):
sum(x * k for x in xs)         ->         for x in iterator: yield x * k
                                      sum(items(iter(xs), k))

It needs no closure, and what it holds is rewritten like any other code.
"""

import ast

from cellopt.ir import nodes
from cellopt.rewrite.closures import lift
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.fuse import known_callees
from cellopt.rewrite.fuse.comprehensions import holds_rewrite
from cellopt.rewrite.fuse.generators import why_not_fused
from cellopt.rewrite.fuse.real_generators import ITERABLE, SpeltOut
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.calls import written_call
from cellopt.runtime.known import Known


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    known = guards.known_callable(cx, node.func)
    if not known or not known.drains or not _gains(cx, node, known):
        return None
    cx = known_callees.read_once(cx, node.func)
    return _lifted(cx, node, known)


def _gains(cx: Cursor, node: ast.Call, known: Known) -> bool:
    # Among several arguments, as in `max(first, second)`, a generator may be one of the items.
    items = node.args[0] if len(node.args) == 1 or node.args and known.takes_start else None
    if (
        not isinstance(items, ast.GeneratorExp)
        or not cx.job.enabled("lift")
        or items in cx.job.constraints.materialized
    ):
        return False
    closure = LocalFunction(cx, cx.facts.scope[items], None)
    if why_not_fused(cx, items) or not lift.can_be_given_values(closure.scope):
        return False
    return bool(lift.passed(closure)) or holds_rewrite(cx, closure.scope)


def _lifted(cx: Cursor, node: ast.Call, known: Known) -> ast.expr:
    items, at = node.args[0], cx.at(node)
    assert isinstance(items, ast.GeneratorExp)
    closure = LocalFunction(cx, cx.facts.scope[items], None)
    helpers = lift.helpers(closure)

    def fast(inner: Cursor, destination: Destination) -> None:
        unmade = [helper for helper in helpers if not helper.is_made]
        given = {node.func: nodes.runtime(known.name, at), items: _generator(inner, closure, items)}
        destination.deliver(inner, written_call(inner.but(substitutes=cx.substitutes | given), node), at)
        if any(helper.is_made for helper in unmade):
            cx.job.materialize(items, "a function that it calls escapes while the arguments are evaluated")

    helper_tests = [test for helper in helpers for test in helper.guards(cx, at)]
    return guards.guarded(cx, node, known_callees.tests(cx, node.func, known) + helper_tests, fast)


def _generator(cx: Cursor, closure: LocalFunction, node: ast.GeneratorExp) -> ast.expr:
    holder, at, spelt_out = cx.operand("items"), cx.at(node), SpeltOut(cx, node)
    lift.emit_function(cx, closure, holder, [ITERABLE], spelt_out.fill)
    if reason := cx.job.reasons.get(node):
        cx.decide(node, "generator", "fuse", False, reason)
    cx.decide(node, "generator", "lift", True, "it gets its captured values as arguments")
    return nodes.call(holder.read(cx, at), [spelt_out.argument, *lift.extra_arguments(cx, closure, at)], at)
