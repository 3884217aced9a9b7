"""A stream that reaches its consumer through a variable that is used once.

kept = filter(lambda row: row.ok, rows)         iterator = iter(rows)
names = [row.name for row in kept]         ->   names = [row.name for row in iterator if row.ok]
"""

import ast

from cellopt.analysis.captures import definition, in_loop_since, is_bound
from cellopt.analysis.scopes import Variable
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.job import Local, OnItem
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.streams import Stream, stream_of


class Deferred(Stream):
    """If its guards failed, `holder` is the real iterator; otherwise it is None."""

    def __init__(self, node: ast.expr, holder: Local) -> None:
        self.node, self.holder = node, holder
        self.stream = Stream()
        self.is_guarded = False

    def stand_for(self, stream: Stream, is_guarded: bool) -> None:
        self.stream, self.is_guarded = stream, is_guarded
        self.copies, self.is_generator, self.can_remake = stream.copies, stream.is_generator, True
        self.can_resume = stream.can_resume
        self.must_exhaust = self.holds_generator = stream.holds_generator

    def guards(self, cx: Cursor) -> list[ast.expr]:
        at = cx.at(self.node)
        return [nodes.same(self.holder.read(cx, at), nodes.constant(None, at), at)] if self.is_guarded else []

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        if self.holds_generator:  # a generator lets go of its iterator when it ends
            cx.temps += self.stream.iterators()
        self.stream.drain(cx, site, on_item)

    def remake(self, cx: Cursor, at: Place, started: bool) -> ast.expr:
        return self.stream.remake(cx, at, started)

    def iterators(self) -> list[Local]:
        return self.stream.iterators()

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        if not (cx.is_fallback and cx.can_emit_statements and self.can_remake):
            cx.job.materialize(self.node, "the variable that holds it does not go into a consumer that can be fused")
            return nodes.abandoned(at)
        making = cx.branch()
        making.store(self.holder, self.remake(making, at, False), at)
        making.emit(cx.releases(self.iterators(), at))
        tests = self.guards(cx)
        cx.emit(nodes.Unobservable([nodes.when(tests[0], making.out, [], at)] if tests else making.out))
        return self.holder.read(cx, at)


def stream_variable(cx: Cursor, variable: Variable) -> Deferred | None:
    node, facts = definition(variable), cx.facts
    is_adapter = isinstance(node, ast.Call) and guards.builtin_name(cx, node.func) in ("map", "filter")
    if (
        not (is_adapter or isinstance(node, ast.GeneratorExp))
        or node in cx.job.constraints.materialized
        or len(variable.loads) != 1
    ):
        return None
    assert isinstance(node, ast.expr)
    load, start = variable.loads[0], facts.point[facts.parent[node]]
    if variable.capturers or not is_bound(load, variable) or in_loop_since(start, facts.point[load]):
        return None
    captured = (other for other in variable.scope.variables.values() if other.handlers and other.capturers)
    if any(other.bound_at(start) and not other.bound_at(facts.point[load]) for other in captured):
        return None
    if cx.job.calls.is_visible(variable, variable.scope):
        return None
    holder = cx.temp(variable.name)
    holder.lasting = True
    return Deferred(node, holder)


def define(cx: Cursor, node: ast.Assign | ast.AnnAssign) -> bool:
    deferred = cx.binding(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    if not isinstance(deferred, Deferred) or not node.value:
        return isinstance(deferred, Deferred)
    stream, at = stream_of(cx, node.value), cx.at(node)
    if not stream or not stream.can_remake:
        cx.job.materialize(node.value, cx.job.reasons.get(node.value, "it is kept in a variable"))
        return True
    tests = stream.guards(cx)
    deferred.stand_for(stream, bool(tests))
    hit, miss = cx.but(out=[], temps=[]), guards.fallback(cx)
    stream.open(hit, True)
    cx.temps += [local for local in hit.temps if not local.lasting]
    cx.activation.temps += [local for local in hit.temps if local.lasting]
    if not tests:
        cx.out += hit.out
        return True
    hit.store(deferred.holder, nodes.constant(None, at), at)
    miss.store(deferred.holder, expr(miss, node.value), at)
    miss.emit(cx.releases(stream.iterators(), at))  # from an earlier time round a loop
    cx.temps += miss.temps
    cx.emit(nodes.when(nodes.every(tests, at), hit.out, miss.out, at))
    return True


def use(cx: Cursor, node: ast.Name) -> Stream | None:
    deferred = cx.binding(node)
    if not isinstance(deferred, Deferred) or not deferred.can_remake:
        return None
    # After an error that is caught, a generator holds its iterator or not, depending on who raised.
    return None if deferred.holds_generator and cx.handled else deferred
