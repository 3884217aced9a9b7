"""A generator expression that has to exist, spelt out as a `def`, so that what it holds can become statements.

                                                       def items(iterator):
return (r for r in rows if all(t(r) for t in ts))  ->      for r in iterator:
                                                               for t in ts: ...
                                                       return items(iter(rows))
"""

import ast
from collections.abc import Callable

from cellopt import versions
from cellopt.analysis.walk import results
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures import making, units
from cellopt.rewrite.closures.cells import captured
from cellopt.rewrite.core.bindings import Activation
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse.generators import Clauses, why_not_fused
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.inliner import unobservably
from cellopt.rewrite.lower.streams import Stream, emit_loop, iterator_of

ITERABLE = ".0"  # the compiler's name for a generator's one parameter


class _Parameter(Stream):
    """The first iterable, seen from inside. It is opened as often, and in the same frames, as a generator's `.0`."""

    def __init__(self, iters: int) -> None:
        self.iters = iters

    def loop(self, cx: Cursor, site: Place, target: ast.expr, body: Callable[[Cursor], object]) -> None:
        items: ast.expr = nodes.name(ITERABLE, site)
        if versions.ITERATORS_TAKE_TWO_SLOTS:  # a loop over a real iterator would be slower than one over a list
            items = nodes.marker(items, Kind.EARLY, site)
        else:
            items = nodes.marker(items, Kind.ITER if self.iters > 1 else Kind.OPENED, site)
        emit_loop(cx, site, target, items, body)


class SpeltOut:
    """The argument and the body of the `def`."""

    def __init__(self, cx: Cursor, node: ast.GeneratorExp) -> None:
        self.node, self.inlining = node, (*cx.inlining, cx.unit.scope)
        cx.job.growth_left -= cx.facts.scope[node].size
        self.source = Clauses.plain_source(cx, node)
        assert self.source.opened_at
        self.argument = expr(cx, self.source.node)
        if not versions.ITERATORS_TAKE_TWO_SLOTS:
            self.argument = iterator_of(self.argument, self.source.opened_at)

    def fill(self, cx: Cursor) -> None:
        cx, element = cx.but(inlining=self.inlining), results(self.node)[0]

        def each(innermost: Cursor, _: Place) -> None:
            innermost.arrive(element)
            place = innermost.at(element if versions.YIELD_STANDS_AT_ELEMENT else self.node)
            innermost.emit(ast.Expr(ast.Yield(expr(innermost, element), **place), **place))

        Clauses(cx, self.node, _Parameter(self.source.iters)).loops(cx, each)


def returned(cx: Cursor, node: ast.GeneratorExp) -> ast.expr | None:
    """It keeps its cells. One that its owner passes on or stores could reach a library that reads its bytecode."""
    scope = cx.facts.scope[node]
    if not isinstance(cx.facts.parent[node], ast.Return) or cx.activation.inlined:
        return None
    if not (cx.can_emit_statements and cx.may_rewrite) or why_not_fused(cx, node):
        return None
    if not any(
        inner.is_generator and isinstance(cx.facts.parent[inner.node], ast.Call) for inner in scope.descendants()
    ):
        return None
    if any(
        isinstance(part, ast.NamedExpr) for part in ast.walk(node)
    ):  # in a `def`, it would not bind the owner's name
        return None
    holder, at, spelt_out = cx.operand("items"), cx.at(node), SpeltOut(cx, node)
    making.explain(cx, scope, "generator", "fuse", "it is returned, so only what it holds is rewritten")
    defining, unit = making.start_unit(unobservably(cx), scope)
    outer, holder.is_filled = Activation(None, None), True
    for variable in scope.free:
        outer.bindings[variable] = captured(defining, scope, variable, keeps_bytecode=True)
    inner = units.inside(defining, unit, outer)
    parameters = units.signature([ITERABLE], [], defining.at(node))
    defining.emit(units.function(holder.name, parameters, units.function_body(inner, spelt_out.fill), inner))
    return nodes.call(holder.read(cx, at), [spelt_out.argument], at)
