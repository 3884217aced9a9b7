"""Parses one definition of a module by itself, with the positions that it has in the whole file."""

import ast
from types import CodeType
from typing import NamedTuple

from cellopt import limits
from cellopt.analysis.scopes import Function
from cellopt.quiet import compile_quietly


class Span(NamedTuple):
    """Columns count UTF-8 bytes. Decorators are outside it."""

    line: int
    end_line: int
    column: int
    end_column: int


def parse_definition(source: list[str], code: CodeType, span: Span, flags: int) -> Function | ast.ClassDef:
    """The tree of `code`, which is written at `span` of the lines `source`."""
    first = code.co_firstlineno
    if span.end_line - first > limits.FUNCTION_LINES:
        raise limits.Declined(f"it is longer than {limits.FUNCTION_LINES} lines")
    lines = source[first - 1 : span.end_line]
    if code.co_name == "<lambda>":
        opening = "("
        lines[-1] = lines[-1].encode()[: span.end_column].decode() + ")"
        lines[0] = " " * span.column + lines[0].encode()[span.column :].decode()
    else:
        margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        opening = "if 1:" if margin.rpartition("\f")[2] else ""  # a form feed resets the indentation
    # Blank lines in front are the quickest way to the right line numbers, but their cost grows with the file.
    blank = first - 2 if 0 <= first - 2 <= limits.BLANK_LINES_FOR_A_LINE * len(lines) else 0
    try:
        node = compile_quietly("\n" * blank + "\n".join([opening, *lines, ""]), ast.PyCF_ONLY_AST | flags).body[0]
    except SyntaxError:
        raise limits.Declined("its lines do not parse by themselves") from None
    node = node.body[0] if isinstance(node, ast.If) else node.value if isinstance(node, ast.Expr) else node
    if missing := first - 2 - blank:
        ast.increment_lineno(node, missing)
    # Other code can share its lines: the value of a `type` statement, say.
    if not isinstance(node, Function | ast.ClassDef) or (node.lineno, node.col_offset) != (span.line, span.column):
        raise limits.Declined("its lines do not parse by themselves")
    return node
