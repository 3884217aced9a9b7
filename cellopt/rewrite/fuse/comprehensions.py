"""`fuse` for comprehensions: they become loops on 3.11, where they have frames, and wherever they hold a rewrite."""

import ast

from cellopt import versions
from cellopt.analysis.scopes import Scope
from cellopt.analysis.walk import results
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.fuse.generators import Clauses, why_not_fused
from cellopt.rewrite.fuse.stack_collections import addition, hold_on_stack
from cellopt.rewrite.inline import early
from cellopt.rewrite.inline.callees import holds_inlinable_call
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import operands

Eager = ast.ListComp | ast.SetComp | ast.DictComp
KINDS: dict[type, type] = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}


def holds_rewrite(cx: Cursor, scope: Scope) -> bool:
    if any(inner.is_generator or not inner.is_comprehension for inner in scope.descendants()[1:]):
        return True
    uses_closure = any(
        isinstance(each, LocalFunction) or getattr(each, "function", None) for each in map(cx.lookup, scope.free)
    )
    return uses_closure or holds_inlinable_call(cx, scope)


def comprehension(cx: Cursor, node: Eager) -> ast.expr | None:
    if not cx.may_rewrite:
        return None
    if reason := why_not_fused(cx, node):
        cx.job.reasons[node] = reason
        return None
    clauses = Clauses(cx, node)
    if not (clauses.scope.has_frame or clauses.source.gains or holds_rewrite(cx, clauses.scope)):
        return None
    at = cx.at(node)
    cx.decide(node, "comprehension", "fuse", True, "it becomes a loop")

    def fast(inner: Cursor, destination: Destination) -> None:
        clauses.open(inner, False)
        destination.collection = inner.temp("result")
        destination.deliver(inner, _collect(inner, clauses, node, destination.collection, at), at)

    cx, tests = early.guards_of(cx, clauses)
    return guards.guarded(cx, node, tests, fast)


def _empty(node: Eager, at: Place) -> ast.expr:
    if isinstance(node, ast.SetComp):
        return nodes.marker(ast.List([], nodes.LOAD, **at), Kind.SET, at)
    return ast.Dict([], [], **at) if isinstance(node, ast.DictComp) else ast.List([], nodes.LOAD, **at)


def _parts(cx: Cursor, node: Eager, reached: Place) -> tuple[list[ast.expr], Place]:
    """The item, and the position of adding it."""
    written = results(node)
    cx.arrive(written[0])
    first, last = cx.at(written[0]), cx.at(written[-1])
    spanned = last | {"lineno": first["lineno"], "col_offset": first["col_offset"]}
    return operands(cx, written), reached if versions.POSITIONS_LEAK else spanned


def _collect(cx: Cursor, clauses: Clauses, node: Eager, collection: Local, at: Place) -> ast.expr:
    start = len(cx.out)
    result = cx.store(collection, _empty(node, at), at)

    def each(inner: Cursor, reached: Place) -> None:
        parts, place = _parts(inner, node, reached)
        inner.emit(addition(KINDS[type(node)], result, parts, place))

    clauses.run(cx, at, each)
    hold_on_stack(cx.out, start)
    return result
