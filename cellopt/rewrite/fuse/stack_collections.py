"""Keeps a collection on the stack while a loop fills it, as CPython does for a comprehension.

That saves two instructions an item, without which long inputs would lose on 3.11.
"""

import ast
from collections.abc import Iterator

from cellopt import versions
from cellopt.ir import nodes
from cellopt.ir.jumps import bodies
from cellopt.ir.markers import Kind, RuntimeName
from cellopt.ir.nodes import Exit, Label, Labelled

# The compiler would give their handlers a stack depth that is too small by one.
HAVE_HANDLERS = (ast.Await, ast.Yield, ast.YieldFrom, ast.ListComp, ast.SetComp, ast.DictComp)
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Pass, ast.Raise, ast.FunctionDef, nodes.Release)


class Addition(ast.Expr):
    """Adds one item to a list, a set or a dict, by a means that takes the collection's lock."""

    kind: type
    collection: ast.expr
    parts: list[ast.expr]


def addition(kind: type, collection: ast.expr, parts: list[ast.expr], at: nodes.Place) -> Addition:
    """`parts` is the item, or a key and a value."""
    value: ast.expr
    if kind is dict:
        value = nodes.marker(ast.List([collection, *parts], nodes.LOAD, **at), Kind.STORE_ITEM, at)
    else:
        value = nodes.call(nodes.attribute(collection, "append" if kind is list else "add", at), parts, at)
    made = Addition(value, **at)
    made.kind, made.collection, made.parts = kind, collection, parts
    return made


def hold_on_stack(out: list[ast.stmt], start: int) -> None:
    """`out[start]` makes an empty collection, which the statements after it only add to."""
    making = out[start]
    assert isinstance(making, ast.Assign) and isinstance(making.targets[0], ast.Name)
    additions: list[tuple[Addition, int]] = []
    if not _search(out[start + 1 :], making.targets[0].id, 1, set(), additions):
        return
    for added, depth in additions:
        at = nodes.place_of(added)
        added.value = nodes.marker(ast.List(added.parts, nodes.LOAD, **at), Kind.PUSH, at, (added.kind, depth))
    at = nodes.place_of(making)
    for suite, place in [*_handled_suites(out[start + 1 :])]:
        suite.insert(0, nodes.marker_statement(Kind.KEEP, place, making))
    out[start] = ast.Expr(nodes.marker(making.value, Kind.HOLD, at), **at)
    out.append(ast.Assign(making.targets, nodes.marker(None, Kind.TAKE, at), **at))


def _handled_suites(statements: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], nodes.Place]]:
    """The suites that start a handler: that of a `try`, and those of its `except` clauses, which have to clean up."""
    for node in statements:
        for body in bodies(node) if not isinstance(node, ast.FunctionDef) else ():
            yield from _handled_suites(body)
        if isinstance(node, ast.Try):
            yield node.body, nodes.place_of(node)
            yield from ((handler.body, nodes.place_of(handler)) for handler in node.handlers)


def _is_plain_try(node: ast.stmt) -> bool:
    """It has no other handlers than those of its suites, like the `try` in the model of `map`."""
    if not isinstance(node, ast.Try) or node.finalbody:
        return False
    return all(not handler.name and isinstance(handler.type, RuntimeName) for handler in node.handlers)


def _search(
    statements: list[ast.stmt], name: str, depth: int, labels: set[Label], additions: list[tuple[Addition, int]]
) -> bool:
    """Find the additions, with the iterators above the collection counted. False if the stack is not safe to use."""
    for node in statements:
        if isinstance(node, Exit):
            if node.label not in labels:
                return False
        elif isinstance(node, ast.If | ast.For | ast.While | Labelled | nodes.Unobservable) or _is_plain_try(node):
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
        elif isinstance(node, Addition) and getattr(node.collection, "id", "") == name:
            additions.append((node, depth))
    return True


def _has_handler(node: ast.AST) -> bool:
    return any(isinstance(part, HAVE_HANDLERS) for part in ast.walk(node))
