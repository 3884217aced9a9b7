"""`fuse` for `f(*items)` and `(*items,)`."""

import ast

from cellopt.ir import nodes
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.consumers import consume, stream_for, written_as_call


def starred(cx: Cursor, node: ast.Starred) -> ast.expr | None:
    holder = cx.facts.parent[node]
    if not isinstance(node.ctx, ast.Load) or not isinstance(holder, ast.Call | ast.Tuple) or cx.in_model:
        return None
    if isinstance(holder, ast.Call) and len(holder.args) == 1 and holder.keywords:
        return None  # it is drained after the keywords are evaluated
    application, start = Application("list_", written_as_call(node, node.value)), len(cx.temps)
    if not stream_for(cx, application):
        return None
    items = cx.end_call(consume(cx, node.value, application, [], cx.at(holder)), start, cx.at(node))
    return ast.Starred(items, nodes.LOAD, **cx.at(node))
