"""Loops that visibly take only a few turns, so that checking a function's code before them does not pay."""

import ast

from cellopt import limits
from cellopt.analysis.module import Module
from cellopt.analysis.scopes import Comprehension, Scope


def is_in_short_loop(module: Module, node: ast.AST, scope: Scope) -> bool:
    """The innermost loop around `node`, which is written in `scope`, is over a few items."""
    if isinstance(scope.node, Comprehension):
        return len(scope.node.generators) == 1 and _is_short(module, scope.node.generators[0].iter, scope)
    loop = next((holder for holder in scope.holders(node) if isinstance(holder, ast.For | ast.While)), None)
    return isinstance(loop, ast.For) and _is_short(module, loop.iter, scope)


def _is_short(module: Module, items: ast.expr, scope: Scope) -> bool:
    length: int | None = None
    match items:
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) if ast.Starred not in map(type, parts):
            length = len(parts)
        case ast.Constant(str(text)):
            length = len(text)
        case ast.Call(ast.Name("range"), [ast.Constant(int(stop))]):
            length = stop
        case ast.Call(ast.Name("range"), [ast.Constant(int(start)), ast.Constant(int(stop))]):
            length = stop - start
        case ast.Name(name) if items not in scope.facts.variable:
            length = module.namespace.lengths.get(name)
    return length is not None and length < limits.LEAST_TURNS
