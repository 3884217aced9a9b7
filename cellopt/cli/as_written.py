"""Lays out the new side of a diff as its source is, so that only what changes differs.

The new side is printed from a tree. Each of its statements that prints the same as a written one gets that one's text,
with its comments, quotes and line breaks.
"""

import ast
import difflib
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from cellopt.ir.jumps import bodies
from cellopt.ir.readable_text import text_of

PRINTED_INDENT = "    "


class Piece(NamedTuple):
    """A statement, the header of one, or what stands between two."""

    written: list[str]
    printed: range  # its lines when the tree is printed; comments and blank lines have none


def both_sides(source: list[str], node: ast.stmt | ast.expr, new: str) -> tuple[list[str], list[str], int]:
    """The lines of `node` in `source`, those of the text `new` that replaces it, and the number of the first."""
    first, last = _first_line(node), node.end_lineno or node.lineno
    before, new_lines = source[first - 1 : last], [line for line in new.split("\n") if line]
    margin = _margin(before[0])
    if not isinstance(node, ast.stmt):  # a lambda, which is shown as a `def`
        return before, [margin + line for line in new_lines], first
    printed = text_of(node).split("\n")
    pieces = list(_pieces(source, node, printed))
    starts = (_margin(source[statement.lineno - 1]) for statement in getattr(node, "body", ()))
    step = next(starts, margin).removeprefix(margin) or PRINTED_INDENT
    after = [[margin + step * (len(_margin(line)) // len(PRINTED_INDENT)) + line.lstrip(" ")] for line in new_lines]
    places = _places(printed, new_lines)
    for previous, piece in pairwise([Piece([], range(0)), *pieces]):
        if kept := _kept_at(piece, printed, places):
            after[kept[0] : kept[-1] + 1] = [piece.written, *([] for _ in kept[1:])]
            if previous.written and not any(printed[index] for index in previous.printed):
                after[kept[0]] = previous.written + piece.written  # comments go with what they stand above
    return before, [line for lines in after for line in lines], first


def _places(printed: list[str], new: list[str]) -> dict[int, int]:
    """For each printed line that is also in `new`, its index there."""
    indexes = [index for index, line in enumerate(printed) if line]
    blocks = difflib.SequenceMatcher(None, [printed[index] for index in indexes], new, False).get_matching_blocks()
    return {indexes[block.a + step]: block.b + step for block in blocks for step in range(block.size)}


def _kept_at(piece: Piece, printed: list[str], places: dict[int, int]) -> list[int]:
    """The lines of the new side that are `piece`, if it is there in one part."""
    found = [places.get(index, -1) for index in piece.printed if printed[index]]
    return found if -1 not in found and all(one + 1 == other for one, other in pairwise(found)) else []


def _pieces(source: list[str], node: ast.stmt, printed: list[str]) -> Iterator[Piece]:
    """Cuts both texts where a statement starts or ends its line in both."""
    cuts = {_first_line(node) - 1: 0, node.end_lineno or 0: len(printed)}
    for written, twin in zip(_statements(node), _statements(ast.parse("\n".join(printed)).body[0]), strict=True):
        assert written.end_lineno and twin.end_lineno
        if not source[written.lineno - 1].encode()[: written.col_offset].strip():
            cuts[_first_line(written) - 1] = _first_line(twin) - 1
        rest = source[written.end_lineno - 1].encode()[written.end_col_offset :].strip()
        if not bodies(written) and rest[:1] in (b"", b"#"):
            cuts[written.end_lineno] = twin.end_lineno
    for (start, printed_start), (end, printed_end) in pairwise(sorted(cuts.items())):
        yield Piece(source[start:end], range(printed_start, printed_end))


def _statements(node: ast.stmt) -> Iterator[ast.stmt]:
    yield node
    for body in bodies(node):
        for statement in body:
            yield from _statements(statement)


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
