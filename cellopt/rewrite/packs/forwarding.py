"""`entry` for a function that passes its own `**kwargs` on: the dict is not copied, or is left out if it is empty.

handler(*args, **kwargs)  ->  handler(*args, **kwargs) if kwargs else handler(*args)

The call keeps its tuple. Without one, arguments would die sooner, and a constructor would count as two frames.
"""

import ast

from cellopt import limits
from cellopt.analysis.scopes import Variable
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.calls import written_call
from cellopt.rewrite.lower.expressions import expr

# What an operand may consist of, to be written more than once.
PLAIN = (ast.Name, ast.Attribute, ast.Constant, ast.Starred, ast.Subscript, ast.Call, ast.BinOp, ast.Tuple)


def call(cx: Cursor, node: ast.Call) -> ast.expr | None:
    spread = cx.unit.spreads.get(node)
    if not spread or not cx.may_rewrite or cx.activation.owner(spread.kwargs).inlined:
        return None
    at, load, name = cx.at(node), node.keywords[0].value, spread.kwargs.name
    if spread.is_last_use:
        cx.decide(load, "entry", "entry", True, f"`**{name}` is passed on without a copy")
        return _uncopied(cx, node)
    if not _can_repeat(cx, node, spread.kwargs):
        return None
    if cx.can_emit_statements and (kind := _expected_type(cx, node.func)):
        # A callee in C may keep the dict, or change it. One in Python gets only the items.
        cx.decide(load, "entry", "entry", True, f"`**{name}` is not copied, but only when the callee is Python code")
        callee = cx.spill(expr(cx, node.func), "callee")
        cx = cx.but(substitutes=cx.substitutes | {node.func: callee}, can_emit_statements=False)
        return ast.IfExp(guards.has_type(callee, kind, at), _uncopied(cx, node), written_call(cx, node), **at)
    cx.decide(load, "entry", "entry", True, f"`**{name}` is not copied, but only when it is empty")
    cx = cx.in_place()
    bare = written_call(cx, nodes.rebuilt(node, None, keywords=[]))
    assert isinstance(bare, ast.Call)
    if ast.Starred not in map(type, bare.args):
        bare = ast.Call(bare.func, [ast.Starred(ast.Tuple(bare.args, nodes.LOAD, **at), nodes.LOAD, **at)], [], **at)
    return ast.IfExp(expr(cx, load), written_call(cx, node), bare, **at)


def _uncopied(cx: Cursor, node: ast.Call) -> ast.expr:
    load = node.keywords[0].value
    passed = nodes.marker(expr(cx, load), Kind.FORWARD, cx.at(load))
    return written_call(cx.but(substitutes=cx.substitutes | {load: passed}), node)


def _can_repeat(cx: Cursor, node: ast.Call, kwargs: Variable) -> bool:
    """The operands are small, hold nothing to rewrite, and cannot reach the dict."""
    parts = [part for operand in (node.func, *node.args) for part in ast.walk(operand) if isinstance(part, ast.expr)]
    return (
        len(parts) <= limits.FORWARDING_NODES
        and all(isinstance(part, PLAIN) and cx.facts.variable.get(part) is not kwargs for part in parts)
        and cx.job.dirty.isdisjoint(parts)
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
