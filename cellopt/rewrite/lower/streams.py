"""An iterator that is never made: it pushes each item into the code that would have pulled it."""

import ast
from collections.abc import Callable

from cellopt import versions
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Binding, Display, Local, OnItem
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.method_lookup import MethodLookup
from cellopt.rewrite.lower.statements import in_loop

Operand = ast.expr | MethodLookup


class Stream(Binding):
    """Making one emits nothing. Its user asks for `guards`, and under them calls `open` and then `drain`."""

    gains = True  # it removes a generator or a call for each item
    copies = 1  # how many times `drain` emits `on_item`
    is_generator = False  # it ends with a bare StopIteration
    holds_generator = False
    can_remake = False
    must_exhaust = False  # stopping early would release what plain Python keeps
    checks_code = False  # a guard is on a function's code, so `inline.early` must evaluate the `operands` before it
    borrowed: Binding | None = None  # once it is open: the variable that it counts on to keep its iterable alive

    def operands(self, cx: Cursor) -> list[Operand]:
        """The written code that `open` evaluates, in order."""
        return []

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
            inner.release(site, owned_by_consumer(inner, value))
            body(inner)

        self.drain(cx, site, on_item)

    def remake(self, cx: Cursor, at: Place) -> ast.expr:
        """The real iterator. It must have been opened `now`, and not be drained."""
        raise NotImplementedError

    def iterators(self) -> list[Local]:
        return []

    def own_iterators(self) -> list[Local]:
        """Those of `iterators` that end with whatever holds this stream."""
        return []

    def recipe(self) -> Local | Display | None:
        """For `runtime.helpers.remade`, if that can make it. It must have been opened `now`."""
        return None


class Source(Stream):
    """An ordinary iterable."""

    gains = False
    can_remake = True
    is_argument = False  # of a builtin or a generator, which keeps the iterable itself alive until it ends

    def __init__(self, node: ast.expr, opened_at: Place | None, iters: int = 1) -> None:
        """`iter` is called on it `iters` times: first at `opened_at`, or else where it is drained."""
        self.node, self.opened_at, self.iters = node, opened_at, iters
        self.value = node
        self.iterator: Local | None = None
        self.iterable: Local | None = None

    def operands(self, cx: Cursor) -> list[Operand]:
        return [self.node]

    def open(self, cx: Cursor, now: bool) -> None:
        value = expr(cx, self.node)
        if isinstance(value, ast.List) and not any(isinstance(item, ast.Starred) for item in value.elts):
            value = ast.Tuple(value.elts, nodes.LOAD, **nodes.place_of(value))
        self.value = value
        known = cx.job.atoms.get(value)
        is_safe = (
            isinstance(value, ast.Constant | ast.Tuple) or known and not (self.is_argument and _may_be_rebound(known))
        )
        if self.is_argument and not is_safe:
            self.iterable = cx.temp("iterable")
            self.value = value = cx.store(self.iterable, value, nodes.place_of(value))
        elif now and not self.opened_at:
            self.value = cx.spill(value)
        if self.is_argument and is_safe:
            self.borrowed = known
        if now and self.opened_at:
            self.iterator = cx.temp("iterator")
            cx.store(self.iterator, iterator_of(value, self.opened_at), self.opened_at)

    def drain(self, cx: Cursor, site: Place, on_item: OnItem) -> None:
        item = cx.temp("item")
        self.loop(cx, site, item.target(site), lambda inner: on_item(inner, handed_on(cx, item, site)))

    def loop(self, cx: Cursor, site: Place, target: ast.expr, body: Callable[[Cursor], object]) -> None:
        items, opened_at = self.value, self.opened_at or site
        if self.iterator:
            items = self.iterator.read(cx, site)
            if self.iters > 1:
                items = cx.store(self.iterator, iterator_of(items, site), site)
            items = nodes.marker(items, Kind.OPENED, site)
        else:
            if self.iters > 1:
                items, opened_at = iterator_of(items, opened_at), site
            items = nodes.marker(items, Kind.ITER, opened_at)
        emit_loop(cx, site, target, items, body)

    def remake(self, cx: Cursor, at: Place) -> ast.expr:
        assert self.iterator
        held = [each.read(cx, at) for each in (self.iterator, self.iterable or self.borrowed) if each]
        return nodes.call("Opened", held, at)

    def iterators(self) -> list[Local]:
        return [local for local in (self.iterator, self.iterable) if local]

    def own_iterators(self) -> list[Local]:
        return self.iterators()

    def recipe(self) -> Local | None:
        return self.iterator


def _may_be_rebound(binding: Binding) -> bool:
    """While a generator is suspended, the variable that it was made from may get another value."""
    return isinstance(binding, Local) and (binding.is_operand or bool(binding.variable and binding.variable.reassigned))


def handed_on(cx: Cursor, item: Local, at: Place) -> ast.expr:
    """An item that only its consumer refers to from here on, so that it is the consumer's to release."""
    value = item.read(cx, at)
    cx.job.handed_on.add(value)
    return value


def owned_by_consumer(cx: Cursor, value: ast.expr) -> list[Local]:
    """The temporary that holds the item `value`, if no one else needs it."""
    local = cx.job.atoms.get(value)
    return [local] if isinstance(local, Local) and (local.is_operand or value in cx.job.handed_on) else []


def emit_loop(cx: Cursor, site: Place, target: ast.expr, items: ast.expr, body: Callable[[Cursor], object]) -> None:
    inner = in_loop(cx)
    body(inner)
    cx.emit(ast.For(target, nodes.marker(items, Kind.NEXT, site), inner.out, [], **site))


def iterator_of(items: ast.expr, at: Place) -> ast.expr:
    return (
        nodes.call("iter", [items], at) if versions.ITERATORS_TAKE_TWO_SLOTS else nodes.marker(items, Kind.ITER_NOW, at)
    )


def stream_of(cx: Cursor, node: ast.expr) -> Stream | None:
    if not cx.can_emit_statements or not cx.may_rewrite or node in cx.substitutes:
        return None
    return next(filter(None, (rule(cx, node) for rule in cx.job.rules.streams.get(type(node), ()))), None)


def stream_or_source(cx: Cursor, node: ast.expr, opened_at: Place | None, iters: int = 1) -> Stream:
    return stream_of(cx, node) or Source(node, opened_at, iters)
