"""`inline` and `fuse` for `functools.reduce`."""

import ast

from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.fuse.adapters import can_be_called_here, inlinable_callback, is_simple
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.consumers import consume_builtin, stream_for
from cellopt.rewrite.lower import guards, inliner
from cellopt.rewrite.lower.streams import Source


class _Reduced(Source):
    """`reduce` opens its iterable last, and has its own error for one that is not."""

    def start(self, cx: Cursor, site: Place) -> None:
        opening = Application("open_for_reduce", ast.Call(self.node, [self.node], []))
        variable = opening.scope.variables["iterable"]
        self.iterator = cx.temp("iterator")
        destination = Destination(cx, self.node)
        destination.local = self.iterator
        inliner.run(opening.enter(cx, {variable: inliner.hold(cx, variable, self.value)}, site), destination)


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    if guards.builtin_name(cx, node.func) != "reduce" or not cx.can_emit_statements or not cx.may_rewrite:
        return None
    application = Application("reduce_", node)
    function, items = application.argument("function"), application.argument("items")
    if not function or not items or not is_simple(function):
        return None
    stream = stream_for(cx, application)
    if closure := inlinable_callback(cx, function, 2):
        application.unmade[function] = closure
        application.unmade[items] = stream or _Reduced(items, None)
    elif not stream or not can_be_called_here(cx, function):
        return None
    return consume_builtin(cx, node, application, "reduce")
