"""What the optimizer did, or why it did not."""

import ast
from types import CodeType
from typing import Any, NamedTuple


class Decision(NamedTuple):
    line: int
    column: int  # the site's `col_offset`: zero-based, in UTF-8 bytes
    function: str  # qualified name of the function that holds the site
    kind: str  # "closure", "generator", "comprehension", "entry", "box", "call", "loop", or "function" for a whole one
    rewrite: str  # the name of a pass
    applied: bool
    reason: str


class Change(NamedTuple):
    """One outermost function or top-level statement, before and after."""

    function: str
    line: int
    column: int
    plain_code: CodeType
    code: CodeType
    tree: ast.AST | None  # what `code` was compiled from, if trees were to be kept
    statement: Any = None  # with the tree: the `toplevel.statements.Statement`, if it is one and not a function


class Failure(NamedTuple):
    """A fault in a pass. The function it names stays plain."""

    function: str
    line: int
    error: str
