"""Guards that a callee is the one which its row in `runtime.known` describes."""

import ast

from cellopt.ir import nodes
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import expr
from cellopt.runtime.known import Known


def read_once(cx: Cursor, callee: ast.expr) -> Cursor:
    """A cursor in which a guard and its fallback share one reading of `module.name`, which may run a `__getattr__`."""
    if not isinstance(callee, ast.Attribute) or callee in cx.substitutes:
        return cx
    return cx.but(substitutes=cx.substitutes | {callee: cx.spill(expr(cx, callee), "callee")})


def tests(cx: Cursor, callee: ast.expr, known: Known) -> list[ast.expr]:
    at, is_expected = cx.at(callee), guards.is_builtin(cx, callee, known.name)
    if not known.is_loaded:
        arguments = [nodes.constant(known.name, at), expr(cx, callee)]
        adopted = nodes.call(nodes.runtime("adopt", at, is_probe=True), arguments, at)
        is_expected = ast.BoolOp(ast.Or(), [is_expected, nodes.same(adopted, nodes.constant(True, at), at)], **at)
    if isinstance(callee, ast.Attribute) and callee not in cx.substitutes:
        # The fallback reads the attribute again. A stand-in for the module could notice that.
        return [guards.has_type(expr(cx, callee.value), "module", at), is_expected]
    return [is_expected]
