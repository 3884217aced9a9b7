"""`fuse` for `sum`, which from 3.12 adds floats in a way that a loop could only copy at a loss.

So a loop needs to know that no item is a float. Checking each costs more than the generator does, from four items on.
"""

import ast

from cellopt import versions
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.fuse import known_callees
from cellopt.rewrite.fuse.application import Application
from cellopt.rewrite.fuse.consumers import consume, stream_for
from cellopt.rewrite.fuse.generator_calls import GeneratorCall
from cellopt.rewrite.fuse.generators import Clauses, element_of
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.calls import call_place
from cellopt.rewrite.lower.streams import Stream
from cellopt.runtime.known import KNOWN

SUM = KNOWN["builtins.sum"]


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    if guards.known_callable(cx, node.func) is not SUM:
        return None
    written = Application("exact_sum", node)
    if not (stream := stream_for(cx, written)):
        return None
    if not (model := _model(stream, written.argument("start"))):
        reason = "its items may be floats, and a loop that added those as `sum` does would be slower"
        cx.job.reasons[stream.callee.scope.node if isinstance(stream, GeneratorCall) else node.args[0]] = reason
        return None
    application = Application(model, node)
    application.unmade = written.unmade
    cx = known_callees.read_once(cx, node.func)
    return consume(cx, node, application, known_callees.tests(cx, node.func, SUM), call_place(cx, node))


def _model(stream: Stream, start: ast.expr | None) -> str:
    """The model that adds these items exactly as `sum` does; empty if none is as fast."""
    element = element_of(stream)
    start_type = type(start.value) if isinstance(start, ast.Constant) else None
    starts_small = not start or start_type is int and _is_literal(start)
    if starts_small and _is_bool(element):
        return "count_true"
    if starts_small and isinstance(stream, Clauses) and isinstance(element, ast.IfExp):
        stream.splits = _is_literal(element.body) and _is_literal(element.orelse)
        if stream.splits:
            return "tally"
    is_plain = not versions.SUM_IS_COMPENSATED and (starts_small or start_type is float)
    is_exact = is_plain or starts_small and _is_integer(element) or isinstance(start, ast.List | ast.Tuple)
    return "exact_sum" if is_exact else ""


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
