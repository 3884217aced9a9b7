"""A call that gives a generator, as a stream: of a generator function, or of one that returns a generator expression.

for word in words(stripped(lines)):     ->   if unpatched(words) and unpatched(stripped):
    print(word)                                  for line in lines:
                                                     for word in line.strip().split():
                                                         print(word)
"""

import ast
from collections.abc import Callable
from math import prod

from cellopt import limits, versions
from cellopt.analysis import arguments
from cellopt.analysis.generators import is_only_drained, returned_generator
from cellopt.analysis.scopes import has_docstring
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse.application import own_item
from cellopt.rewrite.fuse.generators import Clauses, drain_inner, why_not_fused
from cellopt.rewrite.inline import callees, early, obstacles
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.statements import suite
from cellopt.rewrite.lower.streams import Operand, Source, Stream, handed_on, stream_of


class Given(Stream):
    """A generator's parameter, whose argument is a stream that the caller has guarded and opened."""

    is_generator = holds_generator = True

    def __init__(self, stream: Stream, argument: ast.expr) -> None:
        self.stream, self.argument = stream, argument

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        self.stream.drain(cx, site, on_item)

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        cx.job.materialize(self.argument, "the generator that it is given to needs it as an object")
        return nodes.abandoned(at)


def given(cx: Cursor, node: ast.Name) -> Stream | None:
    return binding if isinstance(binding := cx.binding(node), Given) else None


class GeneratorCall(Stream):
    is_generator = holds_generator = True

    def __init__(self, cx: Cursor, callee: callees.Callee) -> None:
        self.callee = callee
        self.copies = _copies(callee)
        # A local function may have no other guard. The runtime has its fallback for `yield from`, and from 3.15 `iter`.
        opens_early = versions.ITERATORS_TAKE_TWO_SLOTS and bool(callee.streams or not callee.scope.yields)
        self.needs_runtime = callee.closure and (opens_early or obstacles.delegates_behind_guard(cx, callee.scope))
        self.checks_code = not callee.closure or bool(self.guards_of_callee(cx) or callee.streams)

    def guards_of_callee(self, cx: Cursor) -> list[ast.expr]:
        probes = [guards.has_runtime(cx.at(self.callee.node))] if self.needs_runtime else []
        return self.callee.guards(cx) + probes

    def operands(self, cx: Cursor) -> list[Operand]:
        return self.callee.operands(cx)

    def guards(self, cx: Cursor) -> list[ast.expr]:
        return self.guards_of_callee(cx) + [test for each in self.callee.streams.values() for test in each.guards(cx)]

    def open(self, cx: Cursor, now: bool) -> None:
        callee, closure, start = self.callee, self.callee.closure, len(cx.temps)
        was_made = closure and closure.is_made
        self.bindings = callee.bind(cx, now or bool(callee.streams))
        for parameter, node in callee.match.given.items():
            if node in callee.streams:
                self.bindings[callee.scope.facts.variable[parameter]] = Given(callee.streams[node], node)
        self.held = cx.temps[start:] if callee.streams else []  # a stream that it leaves unfinished goes with it
        if closure and closure.is_made and not was_made:
            cx.job.materialize(closure.scope.node, "it escapes while its own arguments are evaluated")

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        own = inliner.run(self.callee.enter(cx, self.bindings, site), None, self.callee.start, on_item)
        cx.release(site, own + self.held)


class ReturnedGenerator(GeneratorCall):
    """The function runs when the stream is opened, and the generator expression that it returns when it is drained."""

    def open(self, cx: Cursor, now: bool) -> None:
        start, scope, at = len(cx.temps), self.callee.scope, cx.at(self.callee.node)
        super().open(cx, True)
        self.inner = inner = self.callee.enter(cx, self.bindings, self.callee.place(cx))
        suite(inner, scope.statements[has_docstring(scope.node) : -1])
        inner.arrive(scope.returns[0])
        node = returned_generator(scope)
        assert node
        if reason := why_not_fused(inner, node):
            cx.job.require_frame(scope, reason)
        first = node.generators[0].iter
        source = given(inner, first) if isinstance(first, ast.Name) else None
        self.clauses = Clauses(inner, node, source or Clauses.plain_source(inner, node))
        self.clauses.open(inner, True)
        locals_ = [each for each in inner.activation.bindings.values() if isinstance(each, Local) and each.temporary]
        own = [local for local in locals_ if local.variable and local.variable.scope is scope]
        ended = [local for local in own if local.variable and not local.variable.capturers]
        for local in ended:
            if local is self.clauses.source.borrowed:
                local.shows = None  # it goes on holding the iterable, but the function's variable is gone
            else:
                cx.release(at, [local])
        cx.temps += inner.temps
        self.held = cx.temps[start:]

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        if not cx.job.needs_retry:
            self.clauses.drain(cx, site, on_item)
        cx.release(site, inliner.close(self.inner) + self.held)


def _copies(callee: callees.Callee) -> int:
    return (len(callee.scope.yields) or 1) * prod(stream.copies for stream in callee.streams.values())


def _take_streams(cx: Cursor, callee: callees.Callee) -> None:
    """Let the generators among its arguments be streams too, where it only drains them."""
    written = arguments.operands(callee.node)
    for parameter, node in callee.match.given.items():
        variable = callee.scope.facts.variable[parameter]
        if node not in written or node in cx.job.constraints.materialized or not is_only_drained(variable):
            continue
        if not all(early.runs_no_code(cx, later) for later in written[written.index(node) + 1 :]):
            continue
        stream = stream_of(cx, node) if isinstance(node, ast.Call | ast.GeneratorExp) else None
        # Opening it may call `__iter__`, or run a function's statements, after the callee's code has been checked.
        may_patch = type(stream) is not GeneratorCall and cx.job.module.mentions_code_attribute
        if stream and stream.is_generator and not stream.must_exhaust and not may_patch:
            if _copies(callee) * stream.copies <= limits.YIELDS:
                callee.streams[node] = stream


def generator_call(cx: Cursor, node: ast.Call) -> Stream | None:
    callee = callees.find_generator(cx, node)
    if not callee:
        return None
    _take_streams(cx, callee)
    drained = {parameter.arg for parameter, value in callee.match.given.items() if value in callee.streams}
    if reason := obstacles.why_not_drained(cx, callee.scope, drained):
        callee.decline(reason)
        return None
    return (GeneratorCall if callee.scope.yields else ReturnedGenerator)(cx, callee)


class _Delegate(Source):
    """What `yield from` gets from a callee that may have been replaced. A real generator closes it, if need be."""

    def open(self, cx: Cursor, now: bool) -> None:
        self.value = nodes.call("delegate", [expr(cx, self.node)], cx.at(cx.facts.parent[self.node]))


def yielded(cx: Cursor, node: ast.Expr) -> bool:
    activation, step = cx.activation, node.value
    on_item = activation.on_item
    if not on_item or not isinstance(step, ast.Yield | ast.YieldFrom):
        return False
    cx, at, point = cx.but(temps=activation.temps), cx.at(step), activation.node
    if cx.in_model and step.value and (item := own_item(cx, step.value)):
        on_item(cx, handed_on(cx, item, at))
    elif isinstance(step, ast.Yield):
        on_item(cx, expr(cx, step.value) if step.value else nodes.constant(None, at))
    else:

        def drain(inner: Cursor, stream: Stream) -> None:
            activation.node = point
            stream.drain(inner, at, on_item)

        plain: Callable[[ast.expr, None], Source] = _Delegate if obstacles.delegate_of(cx, cx.scope, step) else Source
        drain_inner(cx, step.value, plain(step.value, None), drain)
    activation.node = point
    return True
