"""Keeps a collection on the stack while a loop fills it, as CPython does for a comprehension.

That saves two instructions an item, without which long inputs would lose on 3.11.
"""

import ast

from cellopt import versions
from cellopt.ir import markers, nodes
from cellopt.ir.jumps import bodies
from cellopt.ir.nodes import Exit, Label, Labelled

# The compiler would give their handlers a stack depth that is too small by one.
HAVE_HANDLERS = (ast.Await, ast.Yield, ast.YieldFrom, ast.ListComp, ast.SetComp, ast.DictComp)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Pass, ast.Raise, ast.FunctionDef, nodes.Release)


def hold_on_stack(out: list[ast.stmt], start: int) -> None:
    """`out[start]` makes an empty collection, which the statements after it only add to."""
    making = out[start]
    assert isinstance(making, ast.Assign) and isinstance(making.targets[0], ast.Name)
    additions: list[tuple[ast.Attribute, int]] = []
    if not _search(out[start + 1 :], making.targets[0].id, 1, set(), additions):
        return
    for marker, depth in additions:
        assert isinstance(marker.value, ast.List)
        del marker.value.elts[0]
        adder, at_sign, position = marker.attr.partition("@")
        marker.attr = f"{markers.PUSH} {adder} {depth}>{at_sign}{position}"
    at = nodes.place_of(making)
    out[start] = ast.Expr(nodes.attribute(making.value, markers.HOLD, at), **at)
    out.append(ast.Assign(making.targets, nodes.attribute(nodes.constant(None, at), markers.TAKE, at), **at))


def _search(
    statements: list[ast.stmt], name: str, depth: int, labels: set[Label], additions: list[tuple[ast.Attribute, int]]
) -> bool:
    """Find the additions, with the iterators above the collection counted. False if the stack is not safe to use."""
    for node in statements:
        if isinstance(node, Exit):
            if node.label not in labels:
                return False
        elif isinstance(node, ast.If | ast.For | ast.While | Labelled | nodes.Unobservable):
            header = getattr(node, "test", None) or getattr(node, "iter", None)
            inside = labels | {node.label} if isinstance(node, Labelled) else labels
            if header and _has_handler(header) or isinstance(node, ast.For) and _has_handler(node.target):
                return False
            for body in bodies(node):
                above = 1 + versions.ITERATORS_TAKE_TWO_SLOTS if isinstance(node, ast.For) and body is node.body else 0
                if not _search(body, name, depth + above, inside, additions):
                    return False
        elif not isinstance(node, SIMPLE) or _has_handler(node):
            return False
        else:
            match node:
                case ast.Expr(ast.Attribute(ast.List([ast.Name(target), *_])) as marker) if target == name:
                    additions.append((marker, depth))
    return True


def _has_handler(node: ast.AST) -> bool:
    return any(isinstance(part, HAVE_HANDLERS) for part in ast.walk(node))
