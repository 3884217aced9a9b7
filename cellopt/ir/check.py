"""Checks a rewritten tree before it is compiled, since `compile` accepts any name and any attribute."""

import ast
from collections.abc import Container

from cellopt.ir import nodes
from cellopt.ir.markers import Kind, Marker, RuntimeName
from cellopt.runtime import NAMES

UNFINISHED = (nodes.Labelled, nodes.Exit, nodes.Unobservable, nodes.Release)
LEAVES = (ast.Name, ast.Constant, ast.expr_context, ast.operator, ast.cmpop)


class MalformedTree(Exception):
    """A pass has built something that would compile, but to the wrong code."""


def check(tree: ast.AST, written: Container[ast.AST]) -> dict[str, Marker]:
    """Give each marker a name of its own, and return them by name. What is `written` was taken over from the source."""
    markers: dict[str, Marker] = {}
    pending: list[object] = [tree]
    for node in pending:
        if type(node) is list:
            pending += node
        elif type(node) is RuntimeName:
            if node.attribute not in NAMES:
                raise MalformedTree(f"the runtime has no `{node.attribute}`")
        elif isinstance(node, ast.AST) and not isinstance(node, LEAVES) and node not in written:
            if type(node) is Marker:
                if not isinstance(node.kind, Kind):
                    raise MalformedTree(f"{node.kind!r} is no kind of marker")
                if markers.get(node.attr) is not node:  # one node can stand in several places
                    node.attr = f"<{node.kind.name.lower()} {len(markers)}>"
                    markers[node.attr] = node
            elif type(node) is ast.Attribute and not node.attr.isidentifier():
                raise MalformedTree(f"`{node.attr}` is neither an attribute nor a marker")
            elif isinstance(node, UNFINISHED):
                raise MalformedTree(f"a `{type(node).__name__}` statement is left")
            pending += [getattr(node, field, None) for field in node._fields]
    return markers
