"""`entry` for a function that passes its own `**kwargs` on: an empty dict is left out, and a full one is not copied.

self.visit(node, **kwargs)  ->  self.visit(node, **kwargs) if kwargs else self.visit(node)
"""

import ast

from cellopt import markers
from cellopt.analysis import arguments
from cellopt.rewrite import guards, nodes
from cellopt.rewrite.cursor import Cursor
from cellopt.rewrite.expressions import expr, written_call

# What an operand may consist of, to be written twice.
PLAIN = (ast.Name, ast.Attribute, ast.Constant, ast.Starred, ast.Subscript, ast.Call, ast.BinOp, ast.Tuple)
MOST_NODES = 40


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    spread = cx.unit.spreads.get(node)
    if not spread or not cx.inlines or cx.activation.owner(spread.kwargs).inlined:
        return None
    at, load, is_sole = cx.at(node), node.keywords[-1].value, len(node.keywords) == 1
    is_last = is_sole and spread.is_last_use
    is_packed = [*map(type, node.args)] == [ast.Starred]  # then an empty dict costs nothing, once it is not copied
    tests_for_empty = not (is_last and is_packed) and _can_repeat(cx, node)
    kind = _expected_type(cx, node.func) if tests_for_empty and is_sole and cx.hoists else ""
    gains = ["left out when it is empty"] * tests_for_empty + ["passed on without a copy"] * bool(is_last or kind)
    if gains:
        cx.decide(load, "entry", "entry", True, f"`**{spread.kwargs.name}` is {', or '.join(gains)}")
    if not tests_for_empty:
        return _uncopied(cx, node) if is_last else None
    inner = cx.in_place()
    if is_last:
        full = _uncopied(inner, node)
    elif kind:
        # A callee in C may keep the dict, or change it. One in Python gets the items.
        callee = cx.temp("callee")
        fetched = ast.NamedExpr(callee.target(at), expr(inner, node.func), **at)
        inner_call = inner.but(substitutes=cx.substitutes | {node.func: callee.read(cx, at)})
        full = ast.IfExp(
            guards.has_type(fetched, kind, at), _uncopied(inner_call, node), written_call(inner_call, node), **at
        )
    else:
        full = written_call(inner, node)
    bare = written_call(inner, nodes.rebuilt(node, {}, keywords=node.keywords[:-1]))
    return cx.opaque(ast.IfExp(expr(cx, load), full, bare, **at), at)


def _uncopied(cx: Cursor, node: ast.Call) -> ast.expr:
    load = node.keywords[-1].value
    passed = nodes.attribute(expr(cx, load), markers.FORWARD, cx.at(load))
    return written_call(cx.but(substitutes=cx.substitutes | {load: passed}), node)


def _can_repeat(cx: Cursor, node: ast.Call) -> bool:
    """The operands are small, hold nothing to rewrite, and cannot reach the dict."""
    written = [node.func, *arguments.operands(node)[:-1]]
    parts = [part for operand in written for part in ast.walk(operand) if isinstance(part, ast.expr)]
    variables = {cx.facts.variable.get(part) for part in parts} - {None}
    return (
        len(parts) <= MOST_NODES
        and all(isinstance(part, PLAIN) for part in parts)
        and cx.job.busy.isdisjoint(parts)
        and cx.unit.spreads[node].kwargs not in variables
        and node.func.end_lineno == node.lineno  # or the call, as a method's, would get another position
        and all(keyword.arg for keyword in node.keywords[:-1])
    )


def _expected_type(cx: Cursor, callee: ast.expr) -> str:
    """The type of `callee`, if its name suggests a function of this module."""
    module = cx.job.module
    match callee:
        case ast.Name(name) | ast.Attribute(ast.Name(name)) if name in module.globals:
            return "function" if module.globals[name].is_class == isinstance(callee, ast.Attribute) else ""
        case ast.Attribute(_, name) if name in module.method_names:
            return "method"
    return ""
