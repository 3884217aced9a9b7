"""A stream that reaches its consumer through a variable that is used once.

kept = filter(lambda row: row.ok, rows)         iterator = iter(rows)
names = [row.name for row in kept]         ->   names = [row.name for row in iterator if row.ok]
"""

import ast

from cellopt.analysis.captures import definition, in_loop_since, is_bound
from cellopt.analysis.scopes import Variable
from cellopt.ir import nodes
from cellopt.ir.markers import MADE
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Display, Local, OnItem, Remade, Shown
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.streams import Stream, stream_of


class Deferred(Stream):
    """If its guards have failed, `holder` is the real iterator. Otherwise the flag `made` is None."""

    def __init__(self, node: ast.expr, holder: Local, made: Local) -> None:
        self.node, self.holder, self.made = node, holder, made
        self.stream = Stream()
        self._recipe: Display | None = None

    def stand_for(self, stream: Stream) -> None:
        self.stream = stream
        self.copies, self.is_generator, self.can_remake = stream.copies, stream.is_generator, True
        self.must_exhaust = self.holds_generator = stream.holds_generator

    def note_recipe(self) -> bool:
        """A traceback's frame may lack a generator that was never made, but not a `map` or a `filter`."""
        recipe = self.stream.recipe()
        self._recipe = recipe if isinstance(recipe, Display) else None
        return self.is_generator or bool(self._recipe)

    def shown(self) -> Shown:
        recipe = self.recipe()
        return Remade(recipe) if recipe else self.holder

    def recipe(self) -> Display | None:
        return self._recipe

    def guards(self, cx: Cursor) -> list[ast.expr]:
        at = cx.at(self.node)
        return [nodes.same(self.made.read(cx, at), nodes.constant(None, at), at)]

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        if self.holds_generator:  # a generator lets go of its iterator when it ends
            cx.temps += self.stream.iterators()
        self.stream.drain(cx, site, on_item)

    def remake(self, cx: Cursor, at: Place) -> ast.expr:
        return self.stream.remake(cx, at)

    def iterators(self) -> list[Local]:
        return self.stream.iterators()

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        if not (cx.is_fallback and cx.can_emit_statements and self.can_remake):
            cx.job.materialize(self.node, "the variable that holds it does not go into a consumer that can be fused")
            return nodes.abandoned(at)
        making = cx.branch()
        making.store(self.holder, self.remake(making, at), at)
        making.release(at, self.iterators())
        tests = self.guards(cx)
        cx.emit(nodes.Unobservable(guards.choice(tests, making.out, [], at)))
        return self.holder.read(cx, at)


def stream_variable(cx: Cursor, variable: Variable) -> Deferred | None:
    node, facts = definition(variable), cx.facts
    known = guards.known_callable(cx, node.func) if isinstance(node, ast.Call) else None
    is_adapter = known and known.is_adapter and known.callback and not cx.activation.inlined
    is_adapter = is_adapter and not variable.scope.may_keep_errors  # their tracebacks would not show it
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
    exposure = cx.job.exposure
    if exposure.needed_at(variable) or not exposure.is_quiet(node, variable.scope):
        cx.job.reasons[node] = (
            f"`{variable.name}` is in the frame during a call that leads to code which may look there"
        )
        return None
    holder = (
        cx.name_after(cx.kept_temp(variable.name), variable) if cx.activation.inlined else Local(variable.name, cx.unit)
    )
    return Deferred(node, holder, cx.kept_temp(variable.name + MADE, steady=False))


def define(cx: Cursor, node: ast.Assign | ast.AnnAssign) -> bool:
    deferred = cx.binding(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    if not isinstance(deferred, Deferred) or not node.value:
        return isinstance(deferred, Deferred)
    if deferred.can_remake:  # each copy would have temporaries of its own, but there is only one variable
        cx.job.materialize(node.value, "it is kept in a variable, in the body of a loop that is copied")
        return True
    stream, at = stream_of(cx, node.value), cx.at(node)
    if not stream or not stream.can_remake:
        cx.job.materialize(node.value, cx.job.reasons.get(node.value, "it is kept in a variable"))
        return True
    # Making the real iterator later, for a consumer whose guard has failed, takes the runtime.
    tests = stream.guards(cx) or [guards.has_runtime(at)]
    deferred.stand_for(stream)
    hit, miss = cx.but(out=[], temps=[], region=cx.activation.region), guards.fallback(cx)
    stream.open(hit, True)
    cx.activation.kept += hit.temps
    hit.store(deferred.made, nodes.constant(None, at), at)
    hit.release(at, [deferred.holder])  # this and the iterators below are from an earlier turn of a loop
    miss.store(deferred.holder, expr(miss, node.value), at)
    miss.store(deferred.made, nodes.constant(True, at), at)
    miss.release(at, [*miss.temps, *stream.iterators()])
    if not cx.job.needs_retry and not deferred.note_recipe():
        cx.job.materialize(node.value, "it is kept in a variable, which a traceback could not show")
    cx.out += guards.choice(tests, hit.out, miss.out, at)
    return True


def use(cx: Cursor, node: ast.Name) -> Stream | None:
    deferred = cx.binding(node)
    if not isinstance(deferred, Deferred) or not deferred.can_remake:
        return None
    # After an error that is caught, a generator holds its iterator or not, depending on who raised.
    return None if deferred.holds_generator and cx.handled else deferred
