"""`dead` for temporaries: one that never holds anything is not cleared, nor is one that its frame is about to drop."""

import ast
from collections.abc import Callable

from cellopt.ir import markers, nodes
from cellopt.ir.jumps import COMPOUND, bodies, parts
from cellopt.ir.nodes import Release, Unobservable
from cellopt.rewrite.core.cursor import Cursor


def tidy(statements: list[ast.stmt], cx: Cursor, is_written: Callable[[ast.AST], bool]) -> list[ast.stmt]:
    """The finished body of the function of `cx`, with only real statements in it."""
    is_enabled, cells = cx.job.enabled("dead"), cx.unit.deferred_cells

    def clears(release: Release) -> list[ast.stmt]:
        none = nodes.constant(None, release.at)
        names = dict.fromkeys(local.name for local in release.temps if local.is_filled or not is_enabled)
        raw = nodes.attribute(none, markers.RAW, release.at)
        return [nodes.assign(name, raw if name in cells else none, release.at) for name in names]

    def block(body: list[ast.stmt], is_last: bool) -> list[ast.stmt]:
        """Works backwards. `is_last` says that nothing can be observed from here until the frame is gone."""
        done: list[ast.stmt] = []
        for node in reversed(body):
            if isinstance(node, Release):
                kept = [] if is_last and is_enabled and not node.is_protected else clears(node)
            elif isinstance(node, Unobservable):
                kept = block(node.body, False)
            else:
                if isinstance(node, COMPOUND) and not is_written(node):
                    compound(node, is_last)
                done.append(node)
                is_last = isinstance(node, ast.Return) and isinstance(node.value, ast.Name | ast.Constant | None)
                continue
            done += reversed(kept)
        return done[::-1]

    def compound(node: ast.stmt, is_last: bool) -> None:
        for body in bodies(node):
            falls_through = isinstance(node, ast.If) or isinstance(node, ast.Try) and body is node.body
            body[:] = block(body, is_last and falls_through)
        for part in parts(node):
            if getattr(part, "body", None) == []:
                part.body = [ast.Pass(**nodes.place_of(node))]
        if isinstance(node, ast.Try) and not node.handlers and not node.finalbody:
            node.finalbody = [ast.Pass(**nodes.place_of(node))]

    return block(statements, True)
