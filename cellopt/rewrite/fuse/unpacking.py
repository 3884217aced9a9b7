"""`fuse` for `*items` and for unpacking. No list is copied, unless into a tuple, so long inputs take no more memory."""

import ast

from cellopt.ir import nodes
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.consumers import consume, stream_for, written_as_call
from cellopt.rewrite.lower.expressions import copied, expr

SHORT_LIST = 32  # copying one takes less time than cutting it


def starred(cx: Cursor, node: ast.Starred) -> ast.expr | None:
    """`f(*items)` and `(*items,)`."""
    holder = cx.facts.parent[node]
    if not isinstance(node.ctx, ast.Load) or not isinstance(holder, ast.Call | ast.Tuple) or cx.in_model:
        return None
    if isinstance(holder, ast.Call) and len(holder.args) == 1 and holder.keywords:
        return None  # it is drained after the keywords are evaluated
    application = Application("list_", written_as_call(node, node.value))
    if not stream_for(cx, application):
        return None
    return ast.Starred(consume(cx, node.value, application, [], cx.at(holder)), nodes.LOAD, **cx.at(node))


def list_display(cx: Cursor, node: ast.List) -> ast.expr | None:
    """`[first, *items]`."""
    last = node.elts[-1] if node.elts and isinstance(node.ctx, ast.Load) and not cx.in_model else None
    if not isinstance(last, ast.Starred):
        return None
    start = nodes.rebuilt(node, {}, elts=node.elts[:-1])
    application = Application("extend", written_as_call(node, start, last.value))
    stream = stream_for(cx, application)
    if not stream or stream.guards(cx):
        return None
    cx.job.dirty.add(start)
    result = cx.spill(expr(cx, start), "result")
    inner = cx.but(substitutes=cx.substitutes | {start: result})
    consume(inner, last.value, application, [], cx.at(node), is_discarded=True)
    return result


def unpacked(cx: Cursor, node: ast.Assign) -> bool:
    """`a, b = items` and `a, *b = items`."""
    target, at = node.targets[0], cx.at(node.targets[0])
    if len(node.targets) > 1 or not isinstance(target, ast.Tuple | ast.List) or cx.in_model:
        return False
    star = next((index for index, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
    call = written_as_call(node.value, node.value)
    application = Application("unpack" if star is None else "list_", call, count=len(target.elts))
    stream = stream_for(cx, application)
    if not stream or star is not None and (stream.guards(cx) or any(map(_is_computed, target.elts))):
        return False
    items = consume(cx, node.value, application, [], at)
    if star is None:
        cx.emit(ast.Assign([copied(cx, target)], items, **at))
        return True
    items, written = cx.spill(items), copied(cx, target)
    short = nodes.call("len", [items], at)
    is_short = ast.Compare(short, [ast.Lt()], [nodes.constant(SHORT_LIST + len(target.elts), at)], **at)
    before, after = nodes.constant(star, at), nodes.constant(len(target.elts) - star - 1, at)
    flat = nodes.rebuilt(written, at, elts=[getattr(part, "value", part) for part in written.elts])
    cut = ast.Assign([flat], nodes.call("cut", [items, before, after], at), **at)
    cx.emit(nodes.when(is_short, [ast.Assign([written], items, **at)], [cut], at))
    return True


def _is_computed(target: ast.expr) -> bool:
    return not isinstance(target.value if isinstance(target, ast.Starred) else target, ast.Name)
