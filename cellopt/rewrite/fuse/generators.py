"""Generator expressions and generator functions, as streams."""

import ast
from collections.abc import Callable

from cellopt import limits, versions
from cellopt.analysis.arguments import operands
from cellopt.analysis.entry import packs
from cellopt.analysis.scopes import Comprehension, Scope
from cellopt.analysis.walk import results
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures import making
from cellopt.rewrite.closures.local_functions import is_inert
from cellopt.rewrite.core.bindings import Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse.application import own_item
from cellopt.rewrite.inline import callees
from cellopt.rewrite.lower import inliner
from cellopt.rewrite.lower.conditions import place_after, test
from cellopt.rewrite.lower.expressions import copied, expr
from cellopt.rewrite.lower.streams import Source, Stream, handed_on, stream_of


class Clauses(Stream):
    """The `for` and `if` clauses of a generator expression or a comprehension."""

    is_generator = holds_generator = True

    def __init__(self, home: Cursor, node: Comprehension, source: Stream | None = None) -> None:
        self.home, self.node, self.scope = home, node, home.facts.scope[node]
        self.source = source or stream_of(home, node.generators[0].iter) or self.plain_source(home, node)
        self.splits = False  # each arm of a conditional item gets its own copy of what is done with it
        self.copies = self.source.copies
        self.can_remake = self.source.can_remake and len(node.generators) == 1
        self.must_exhaust = self.source.must_exhaust

    @staticmethod
    def plain_source(cx: Cursor, node: Comprehension) -> Source:
        first, is_lazy = node.generators[0].iter, isinstance(node, ast.GeneratorExp)
        blames_iterable = versions.CLAUSE_BLAMES_ITERABLE and not (is_lazy and versions.GENERATOR_OPENS_ITERABLE)
        iters = versions.GENERATOR_ITERS if is_lazy else versions.COMPREHENSION_ITERS
        source = Source(first, cx.at(first if blames_iterable else node), iters)
        source.is_argument = is_lazy and versions.GENERATOR_OPENS_ITERABLE
        return source

    def guards(self, cx: Cursor) -> list[ast.expr]:
        return self.source.guards(cx)

    def open(self, cx: Cursor, now: bool) -> None:
        self.source.open(cx, now)

    def run(self, cx: Cursor, site: Place, each: Callable[[Cursor, Place], object]) -> None:
        """Call `each` for the innermost body, with the position that the compiler has reached there."""
        inner = inliner.enter(cx, self.scope, self.home.activation, site, self._read_cells(cx, site))
        self.loops(inner, each)
        own = inliner.close(inner)
        cx.release(site, own + self.source.own_iterators())

    def _read_cells(self, cx: Cursor, site: Place) -> inliner.Bindings:
        """Read once what stays in a cell for the fallback's sake. No statement runs until a builtin is done."""
        is_drained_at_once = cx.model_call and not cx.scope.is_generator
        if not versions.CELLS_ARE_SLOW_TO_READ or not is_drained_at_once or self.scope.children:
            return {}
        copies: inliner.Bindings = {}
        for variable in self.scope.free:
            binding, home = self.home.lookup(variable), self.home
            is_own = isinstance(binding, Local) and binding.unit is cx.unit and binding.steady
            if is_own and variable.steady and home.is_bound(variable) and not home.is_final(variable):
                copies[variable] = copy = cx.temp(variable.name)
                cx.store(copy, binding.read(cx, site), site)
        return copies

    def loops(self, cx: Cursor, each: Callable[[Cursor, Place], object]) -> None:
        """The same, where `cx` is inside its scope already."""
        self._clause(cx, 0, self.source, cx.at(self.node), each)

    def _clause(
        self, cx: Cursor, index: int, stream: Stream, at: Place, each: Callable[[Cursor, Place], object]
    ) -> None:
        clauses = self.node.generators
        clause = clauses[index]

        def body(producer: Cursor) -> None:
            inner, place = cx.following(producer), at
            for condition in clause.ifs:
                inner.arrive(condition)
                passed = inner.branch()
                inner.emit(nodes.when(test(inner, condition, place), passed.out, [], place))
                inner, place = passed, place_after(inner, condition, place)
            if clause is clauses[-1]:
                each(inner, place)
                return
            iterable = clauses[index + 1].iter
            inner.arrive(iterable)
            following = stream_of(inner, iterable) or _single(iterable)
            if not following or following.copies > 1 or following.must_exhaust or following.guards(inner):
                following = Source(iterable, None, versions.LATER_CLAUSE_ITERS)
            following.open(inner, False)
            self._clause(inner, index + 1, following, place, each)

        site = cx.at(clause.iter) if versions.CLAUSE_BLAMES_ITERABLE else at
        stream.loop(cx, site, copied(cx, clause.target), body)

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        def each(inner: Cursor, _: Place) -> None:
            inner.arrive(element)
            if not self.splits or not isinstance(element, ast.IfExp):
                on_item(inner, expr(inner, element))
                return
            at, arms = inner.at(element), (inner.branch(), inner.branch())
            inner.emit(nodes.when(test(inner, element.test, at), arms[0].out, arms[1].out, at))
            for arm, value in zip(arms, (element.body, element.orelse), strict=True):
                on_item(arm, expr(arm, value))

        element = results(self.node)[0]
        self.home.decide(self.node, "generator", "fuse", True, "it becomes a loop in its consumer")
        self.run(cx, site, each)

    def remake(self, cx: Cursor, at: Place) -> ast.expr:
        items = self.source.remake(cx, at)
        there = self.home.moved_to(cx).but(may_rewrite=False, is_fallback=True)
        first = self.node.generators[0].iter
        there.substitutes = {first: there.opaque(items, there.at(first))}
        return making.comprehension(there, self.node)

    def iterators(self) -> list[Local]:
        return self.source.iterators()


def element_of(stream: Stream | None) -> ast.expr | None:
    """The item as written, if the stream is a generator expression or a variable that holds one."""
    stream = getattr(stream, "stream", stream)
    return results(stream.node)[0] if isinstance(stream, Clauses) else None


class _Single(Stream):
    """`for name in [value]`, which the compiler turns into an assignment."""

    def __init__(self, node: ast.expr) -> None:
        self.node = node

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        on_item(cx, expr(cx, self.node))


def _single(node: ast.expr) -> Stream | None:
    is_one = (
        isinstance(node, ast.List | ast.Tuple) and len(node.elts) == 1 and not isinstance(node.elts[0], ast.Starred)
    )
    return _Single(node.elts[0]) if is_one else None  # type: ignore[attr-defined]


def why_not_fused(cx: Cursor, node: Comprehension) -> str:
    if not cx.job.enabled("fuse"):
        return "fusing is switched off"
    for clause in node.generators:
        if isinstance(clause.iter, ast.Set):
            return "the compiler decides the order of a set display that is looped over"
    return inliner.obstacle(cx, cx.facts.scope[node], cx.activation)


def generator_expression(cx: Cursor, node: ast.GeneratorExp) -> Stream | None:
    if reason := why_not_fused(cx, node):
        cx.job.reasons[node] = reason
        return None
    return Clauses(cx, node)


class GeneratorCall(Stream):
    is_generator = holds_generator = True

    def __init__(self, callee: callees.Callee) -> None:
        self.callee = callee
        self.copies = len(callee.scope.yields)

    def guards(self, cx: Cursor) -> list[ast.expr]:
        return self.callee.guards(cx)

    def open(self, cx: Cursor, now: bool) -> None:
        closure = self.callee.closure
        was_made = closure and closure.is_made
        self.bindings = self.callee.bind(cx, now)
        if closure and closure.is_made and not was_made:
            cx.job.materialize(closure.scope.node, "it escapes while its own arguments are evaluated")

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        cx.release(site, inliner.run(self.callee.enter(cx, self.bindings, site), None, self.callee.start, on_item))


def _is_fresh(cx: Cursor, scope: Scope, node: ast.expr) -> bool:
    """No one else holds what `yield from` delegates to, so it need not be closed by name."""
    if isinstance(node, ast.Call):
        target = cx.job.calls.target(node.func, scope)
        is_local = isinstance(target, Scope) and target.is_generator and node.func in scope.facts.variable
        return is_local or cx.job.calls.origin(node.func, scope) == "builtins.range"
    return isinstance(node, ast.GeneratorExp | ast.List | ast.Tuple | ast.ListComp)


def generator_call(cx: Cursor, node: ast.Call) -> Stream | None:
    callee = callees.find_callee(cx, node)
    if not callee or not callee.scope.yields:
        return None
    scope = callee.scope
    reason = ""
    if len(scope.yields) > limits.YIELDS:
        reason = f"it yields in more than {limits.YIELDS} places"
    elif any(statement.value for statement in scope.returns) or any(packs(scope)):
        reason = "it returns a value, or packs its arguments"
    elif any(isinstance(step, ast.YieldFrom) and not _is_fresh(cx, scope, step.value) for step in scope.yields):
        reason = "it delegates to an iterator that it would have to close"
    elif (not callee.closure or callee.closure.is_made) and not all(is_inert(cx, part) for part in operands(node)):
        reason = "evaluating its arguments could patch it after the guard"
    if reason:
        cx.job.reasons[scope.node] = reason
    return None if reason else GeneratorCall(callee)


def yielded(cx: Cursor, node: ast.Expr) -> bool:
    activation, step = cx.activation, node.value
    if not activation.on_item or not isinstance(step, ast.Yield | ast.YieldFrom):
        return False
    cx, at, point = cx.but(temps=activation.temps), cx.at(step), activation.node
    if cx.in_model and step.value and (item := own_item(cx, step.value)):
        activation.on_item(cx, handed_on(cx, item, at))
    elif isinstance(step, ast.Yield):
        activation.on_item(cx, expr(cx, step.value) if step.value else nodes.constant(None, at))
    else:
        stream = stream_of(cx, step.value)
        if not stream or stream.copies > 1 or stream.guards(cx):
            stream = Source(step.value, None)
        stream.open(cx, False)
        stream.drain(cx, at, activation.on_item)
    activation.node = point
    return True
