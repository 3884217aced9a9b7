"""Generator expressions, as streams."""

import ast
from collections.abc import Callable

from cellopt import versions
from cellopt.analysis.scopes import Comprehension
from cellopt.analysis.walk import results
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures import making
from cellopt.rewrite.core.bindings import Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline import early
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.conditions import place_after, test
from cellopt.rewrite.lower.expressions import copied, expr
from cellopt.rewrite.lower.streams import Operand, Source, Stream, stream_of


class Clauses(Stream):
    """The `for` and `if` clauses of a generator expression or a comprehension."""

    is_generator = holds_generator = True

    def __init__(self, home: Cursor, node: Comprehension, source: Stream | None = None) -> None:
        self.home, self.node, self.scope = home, node, home.facts.scope[node]
        self.source = source or stream_of(home, node.generators[0].iter) or self.plain_source(home, node)
        self.splits = False  # each arm of a conditional item gets its own copy of what is done with it
        self.copies = self.source.copies
        self.can_remake = self.source.can_remake and len(node.generators) == 1
        self.must_exhaust, self.checks_code = self.source.must_exhaust, self.source.checks_code

    @staticmethod
    def plain_source(cx: Cursor, node: Comprehension) -> Source:
        first, is_lazy = node.generators[0].iter, isinstance(node, ast.GeneratorExp)
        blames_iterable = versions.CLAUSE_BLAMES_ITERABLE and not (is_lazy and versions.GENERATOR_OPENS_ITERABLE)
        iters = versions.GENERATOR_ITERS if is_lazy else versions.COMPREHENSION_ITERS
        source = Source(first, cx.at(first if blames_iterable else node), iters)
        source.is_argument = is_lazy and versions.GENERATOR_OPENS_ITERABLE
        return source

    def operands(self, cx: Cursor) -> list[Operand]:
        return self.source.operands(cx)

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
            if not isinstance(binding, Local) or binding.unit is not cx.unit or not binding.steady:
                continue
            if variable.steady and home.is_bound(variable) and not home.is_final(variable):
                copies[variable] = copy = cx.temp(variable.name)
                copy.copy_of = binding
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
            plain = _single(iterable) or Source(iterable, None, versions.LATER_CLAUSE_ITERS)
            drain_inner(inner, iterable, plain, lambda there, items: self._clause(there, index + 1, items, place, each))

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


def drain_inner(cx: Cursor, node: ast.expr, plain: Stream, drain: Callable[[Cursor, Stream], None]) -> None:
    """Open and `drain` the iterable `node` inside a generator: as a stream if it is one, and otherwise as `plain`.

    Every copy of this loop holds one of its consumer's body. Only a function's generator saves enough to add some.
    """
    stream = stream_of(cx, node)
    may_copy = stream and stream.checks_code and cx.job.growth_left > 0
    if (
        not stream
        or stream.must_exhaust
        or not may_copy
        and (stream.copies > 1 or stream.checks_code or stream.guards(cx))
    ):
        stream = plain
    early_cx, tests = early.guards_of(cx, stream)
    hit, miss = early_cx.branch() if tests else early_cx, guards.fallback(early_cx).but(temps=cx.temps)
    stream.open(hit, False)
    drain(cx.following(hit), stream)
    if tests:
        plain.open(miss, False)
        drain(cx.following(miss), plain)
        cx.out += guards.choice(tests, hit.out, miss.out, cx.at(node))
