"""`fuse` for `sum`, which from 3.12 adds floats in a way that a loop could only copy at a loss."""

import ast

from cellopt import versions
from cellopt.ir import nodes
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse import lift_generator
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.consumers import consume, stream_for
from cellopt.rewrite.fuse.generators import Clauses, GeneratorCall, element_of
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.calls import call_place
from cellopt.rewrite.lower.expressions import expr
from cellopt.runtime.helpers import SUM_SITES
from cellopt.runtime.known import KNOWN


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    if guards.known_callable(cx, node.func) is not KNOWN["builtins.sum"]:
        return None
    application = Application("exact_sum", node)
    if not (stream := stream_for(cx, application)):
        return None
    start, items, element = application.argument("start"), application.argument("items"), element_of(stream)
    assert items

    def using(name: str, **settings: int) -> Application:
        other = Application(name, node, **settings)
        other.unmade = application.unmade
        return other

    site, is_sum = call_place(cx, node), [guards.is_builtin(cx, node.func, "sum")]
    start_type = type(start.value) if isinstance(start, ast.Constant) else None
    starts_small = not start or start_type is int and _is_literal(start)
    if starts_small and _is_bool(element):
        return consume(cx, node, using("count_true"), is_sum, site)
    if starts_small and isinstance(stream, Clauses) and isinstance(element, ast.IfExp):
        stream.splits = _is_literal(element.body) and _is_literal(element.orelse)
        if stream.splits:
            return consume(cx, node, using("tally"), is_sum, site)
    is_plain = not versions.SUM_IS_COMPENSATED and (starts_small or start_type is float)
    if is_plain or starts_small and _is_integer(element) or isinstance(start, ast.List | ast.Tuple):
        return consume(cx, node, application, is_sum, site)
    if not (stream.can_remake and stream.can_resume and starts_small):
        reason = "only `sum` itself can add these exactly, and it could not take over half way"
        cx.job.reasons[stream.callee.scope.node if isinstance(stream, GeneratorCall) else items] = reason
        return None
    number, at = int.from_bytes(cx.job.site_digest(cx.scope, node)) % SUM_SITES, cx.at(node.func)
    adaptive = using("count" if isinstance(element, ast.Compare) else "short_sum", site=number)
    expected = ast.Subscript(
        nodes.runtime("short_sums", at, is_probe=True), nodes.constant(number, at), nodes.LOAD, **at
    )
    is_short: list[ast.expr] = [nodes.same(expected, expr(cx, node.func), at)]
    lifted = lift_generator.lifted_call(cx, node, "sum")
    return consume(cx, node, adaptive, is_short, site, alternatives=[lifted] if lifted else [])


def _is_literal(node: ast.expr | None) -> bool:
    """A small `int` or a `bool`."""
    return isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value < 2**30


def _is_bool(node: ast.expr | None) -> bool:
    if isinstance(node, ast.Compare):
        return all(isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn) for operator in node.ops)
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _is_integer(node: ast.expr | None) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_integer(node.body) and _is_integer(node.orelse)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return _is_integer(node.operand)
    return _is_literal(node) or _is_bool(node)
