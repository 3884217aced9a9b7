"""Takes the statements that only passes know out of a finished body."""

import ast
from collections.abc import Callable

from cellopt.ir import nodes
from cellopt.ir.jumps import COMPOUND, bodies, parts
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Release, Unobservable


def real_statements(body: list[ast.stmt], is_written: Callable[[ast.AST], bool]) -> list[ast.stmt]:
    done: list[ast.stmt] = []
    for node in body:
        if isinstance(node, Release):
            if filled := [local for local in node.temps if local.is_filled]:
                done.append(nodes.marker_statement(Kind.RELEASE, node.at, filled))
        elif isinstance(node, Unobservable):
            done += real_statements(node.body, is_written)
        else:
            if isinstance(node, COMPOUND) and not is_written(node):
                _finish_compound(node, is_written)
            done.append(node)
    return done


def _finish_compound(node: ast.stmt, is_written: Callable[[ast.AST], bool]) -> None:
    for body in bodies(node):
        body[:] = real_statements(body, is_written)
    for part in parts(node):
        if getattr(part, "body", None) == []:
            part.body = [ast.Pass(**nodes.place_of(node))]
    if isinstance(node, ast.Try) and not node.handlers and not node.finalbody:
        node.finalbody = [ast.Pass(**nodes.place_of(node))]
