"""Run-time checks that a callee is the expected one, and the plain code that runs when it is not."""

import ast
from collections.abc import Callable, Sequence

from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.lower.expressions import expr

Fast = Callable[[Cursor, Destination], None]  # emits what runs when guards hold
Path = tuple[list[ast.expr], Fast]


def builtin_name(cx: Cursor, callee: ast.expr) -> str:
    """The builtin that `callee` is expected to be; empty if none."""
    origin = "" if cx.in_model else cx.job.calls.origin(callee, cx.scope)
    return "reduce" if origin == "functools.reduce" else origin[9:] if origin.startswith("builtins.") else ""


def is_builtin(cx: Cursor, callee: ast.expr, name: str) -> ast.expr:
    at = cx.at(callee)
    return nodes.same(expr(cx, callee), nodes.link(name, at), at)


def has_type(value: ast.expr, name: str, at: Place) -> ast.expr:
    return nodes.same(nodes.call("type", [value], at), nodes.link(name, at), at)


def is_expected(value: ast.expr, site: int, at: Place) -> ast.expr:
    return nodes.same(value, nodes.attribute(nodes.link(site, at), "expected", at), at)


def fallback(cx: Cursor) -> Cursor:
    return cx.but(out=[], temps=[], may_rewrite=False, is_fallback=True)


def guarded(
    cx: Cursor,
    node: ast.expr,
    guards: list[ast.expr],
    fast: Fast,
    is_last_step: bool = True,
    is_bool: bool = False,
    alternatives: Sequence[Path] = (),
) -> ast.expr:
    """The value of `node`: from the first of `fast` and the alternatives whose guards all hold, or else as written."""
    destination, at = Destination(cx, node, is_last_step, is_bool), cx.at(node)
    branches = []
    for tests, fill in [(guards, fast), *alternatives]:
        hit = cx.own_branch()
        fill(hit, destination)
        if destination.local in hit.temps and hit.temps is not cx.temps:
            hit.temps.remove(destination.local)
            cx.temps.append(destination.local)
        branches.append((tests, hit))
    miss = fallback(cx)
    if guards:
        destination.deliver(miss, expr(miss, node), at)
    miss.settle(cx, at)
    statements = miss.out
    for tests, hit in reversed(branches):
        hit.settle(cx, at)
        statements = [nodes.when(nodes.every(tests, at), hit.out, statements, at)] if tests else hit.out
    return destination.result(statements)
