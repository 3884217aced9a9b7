"""An iterator that is never made: it pushes each item into the code that would have pulled it."""

import ast
from collections.abc import Callable

from cellopt import versions
from cellopt.ir import markers, nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.job import Binding, Local, OnItem
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.statements import in_loop


class Stream(Binding):
    """Making one emits nothing. Its user asks for `guards`, and under them calls `open` and then `drain`."""

    gains = True  # it removes a generator or a call for each item
    copies = 1  # how many times `drain` emits `on_item`
    is_generator = False  # it ends with a bare StopIteration
    holds_generator = False
    can_remake = False
    can_resume = True  # if it can be remade at all, then also once it has started
    must_exhaust = False  # stopping early would release what plain Python keeps

    def guards(self, cx: Cursor) -> list[ast.expr]:
        return []

    def open(self, cx: Cursor, now: bool) -> None:
        """Evaluate what making the iterator evaluates. Unless `now`, nothing observable happens until `drain`."""

    def start(self, cx: Cursor, site: Place) -> None:
        """A builtin that takes it has all its arguments."""

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        """`site` is where `next` would be called."""
        raise NotImplementedError

    def loop(self, cx: Cursor, site: Place, target: ast.expr, body: Callable[[Cursor], object]) -> None:
        """Drain it as `for target in ...: body` would."""

        def on_item(inner: Cursor, value: ast.expr) -> None:
            inner.emit(ast.Assign([target], value, **site))
            body(inner)

        self.drain(cx, site, on_item)

    def remake(self, cx: Cursor, at: Place, started: bool) -> ast.expr:
        """The real iterator over what is left. It must have been opened `now`."""
        raise NotImplementedError

    def iterators(self) -> list[Local]:
        return []


class Source(Stream):
    """An ordinary iterable."""

    gains = False
    can_remake = True

    def __init__(self, node: ast.expr, opened_at: Place | None, iters: int = 1) -> None:
        """`iter` is called on it `iters` times: first at `opened_at`, or else where it is drained."""
        self.node, self.opened_at, self.iters = node, opened_at, iters
        self.value = node
        self.iterator: Local | None = None

    def open(self, cx: Cursor, now: bool) -> None:
        value = expr(cx, self.node)
        if isinstance(value, ast.List) and not any(isinstance(item, ast.Starred) for item in value.elts):
            value = ast.Tuple(value.elts, nodes.LOAD, **nodes.place_of(value))
        self.value = cx.spill(value) if now and not self.opened_at else value
        if now and self.opened_at:
            self.iterator = cx.temp("iterator")
            self.iterator.lasting = True
            cx.store(self.iterator, iterator_of(value, self.opened_at), self.opened_at)

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        item = cx.temp("item")
        self.loop(cx, site, item.target(site), lambda inner: on_item(inner, item.read(cx, site)))

    def loop(self, cx: Cursor, site: Place, target: ast.expr, body: Callable[[Cursor], object]) -> None:
        items, opened_at = self.value, self.opened_at or site
        if self.iterator:
            items = self.iterator.read(cx, site)
            if self.iters > 1:
                items = cx.store(self.iterator, iterator_of(items, site), site)
            items = nodes.marked(items, markers.OPENED, site)
        else:
            if self.iters > 1:
                items, opened_at = iterator_of(items, opened_at), site
            items = nodes.marked(items, markers.ITER, opened_at)
        emit_loop(cx, site, target, items, body)

    def remake(self, cx: Cursor, at: Place, started: bool) -> ast.expr:
        assert self.iterator
        opened = nodes.call("Opened", [self.iterator.read(cx, at)], at)
        # `iter` may be called any number of times on an `islice`.
        return nodes.call("islice", [opened, nodes.constant(None, at)], at) if started else opened

    def iterators(self) -> list[Local]:
        return [self.iterator] if self.iterator else []


def emit_loop(cx: Cursor, site: Place, target: ast.expr, items: ast.expr, body: Callable[[Cursor], object]) -> None:
    inner = in_loop(cx)
    body(inner)
    cx.emit(ast.For(target, nodes.marked(items, markers.NEXT, site), inner.out, [], **site))


def iterator_of(items: ast.expr, at: Place) -> ast.expr:
    return (
        nodes.call("iter", [items], at)
        if versions.ITERATORS_TAKE_TWO_SLOTS
        else nodes.marked(items, markers.ITER_NOW, at)
    )


def stream_of(cx: Cursor, node: ast.expr) -> Stream | None:
    if not cx.can_emit_statements or not cx.may_rewrite or node in cx.substitutes:
        return None
    return next(filter(None, (rule(cx, node) for rule in cx.job.rules.streams.get(type(node), ()))), None)


def stream_or_source(cx: Cursor, node: ast.expr, opened_at: Place | None, iters: int = 1) -> Stream:
    return stream_of(cx, node) or Source(node, opened_at, iters)
