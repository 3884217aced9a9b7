"""The ways in which a pass takes part. `rewrite.passes` has the list."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cellopt.analysis.scopes import Variable

if TYPE_CHECKING:
    from cellopt.rewrite.core.bindings import Binding
    from cellopt.rewrite.core.cursor import Cursor


class Rules(NamedTuple):
    """A rule that does not apply returns None, or False, and has emitted nothing. The first that applies wins.

    Rules are offered only nodes that are dirty, or in inlined code: see `Job.mark_dirty`.
    """

    variables: Sequence[Callable[[Cursor, Variable], Binding | None]] = ()
    expressions: Mapping[type, Sequence[Callable[[Cursor, Any], ast.expr | None]]] = {}
    statements: Mapping[type, Sequence[Callable[[Cursor, Any], bool]]] = {}
    streams: Mapping[type, Sequence[Callable[[Cursor, Any], Any]]] = {}  # they return a `Stream`
    as_written: Mapping[type, Callable[[Cursor, Any], ast.expr]] = {}  # for the expressions that no rule takes


def joined(parts: Sequence[Rules]) -> Rules:
    def by_node(tables: Iterable[Mapping[type, Sequence[Any]]]) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = {}
        for table in tables:
            for kind, rules in table.items():
                found[kind] = list(dict.fromkeys([*found.get(kind, ()), *rules]))
        return found

    return Rules(
        [rule for part in parts for rule in part.variables],
        by_node(part.expressions for part in parts),
        by_node(part.statements for part in parts),
        by_node(part.streams for part in parts),
        {kind: lower for part in parts for kind, lower in part.as_written.items()},
    )
