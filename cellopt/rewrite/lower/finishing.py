"""Takes the statements that only passes know out of a finished body."""

import ast
from collections.abc import Callable

from cellopt.ir import nodes
from cellopt.ir.jumps import COMPOUND, LOOPS, bodies, parts
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Place, Release, Unobservable

NO_PLACE = Place(lineno=-1, col_offset=-1, end_lineno=-1, end_col_offset=-1)  # the compiler then uses the one before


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
    if isinstance(node, ast.Try):
        _unplace_last_releases(node.finalbody, is_written)
    for body in bodies(node):
        body[:] = real_statements(body, is_written)
    for part in parts(node):
        if getattr(part, "body", None) == []:
            part.body = [ast.Pass(**nodes.place_of(node))]
    if isinstance(node, ast.Try) and not node.handlers and not node.finalbody:
        node.finalbody = [ast.Pass(**nodes.place_of(node))]


def _unplace_last_releases(body: list[ast.stmt], is_written: Callable[[ast.AST], bool]) -> None:
    """After a `finally` block, a frame that an error leaves stands at the last line that ran. A release is none."""
    for node in reversed(body):
        if isinstance(node, Release):
            node.at = NO_PLACE
            continue
        for inner in bodies(node) if isinstance(node, COMPOUND) and not is_written(node) else ():
            if not isinstance(node, LOOPS) or inner is node.orelse:
                _unplace_last_releases(inner, is_written)
        if not isinstance(node, Unobservable):
            return
