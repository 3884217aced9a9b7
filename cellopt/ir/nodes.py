"""Builds syntax trees. Also some statements that exist only until a function's body is finished."""

import ast
from typing import Any, TypedDict

from cellopt import limits
from cellopt.ir.markers import LOOKUP, PROBE, Kind, Marker, RuntimeName

LOAD, STORE = ast.Load(), ast.Store()


class Place(TypedDict):
    """The position attributes of a node."""

    lineno: int
    col_offset: int
    end_lineno: int
    end_col_offset: int


class Label:
    """The end of a `Labelled` statement."""


class Labelled(ast.stmt):
    _fields = ("body",)

    def __init__(self, label: Label, body: list[ast.stmt], at: Place) -> None:
        self.label, self.body, self.at = label, body, at


class Exit(ast.stmt):
    def __init__(self, label: Label, at: Place) -> None:
        self.label, self.at = label, at


class Unobservable(ast.stmt):
    """Statements that nothing can observe, so operands need not be saved across them. May be filled in later."""

    _fields = ("body",)

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body


class Release(ast.stmt):
    """Unbinds temporaries. Which of them ever hold something is known only at the end."""

    def __init__(self, temps: list[Any], at: Place) -> None:
        self.temps, self.at = temps, at


def place_of(node: Any) -> Place:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def on_one_line(at: Place) -> Place:
    """`at`, with its further lines counted as columns, which `emit.listing` turns back into lines.

    The compiler moves an attribute that spans lines to the last of them. For one that we made up, such as the `sort`
    in the model of `sorted(...)`, that would blame the closing bracket.
    """
    lines = at["end_lineno"] - at["lineno"]
    if not lines:
        return at
    return at | {"end_lineno": at["lineno"], "end_col_offset": at["end_col_offset"] + lines * limits.LINE_COLUMNS}


def name(identifier: str, at: Place) -> ast.Name:
    return ast.Name(identifier, LOAD, **at)


def constant(value: Any, at: Place) -> ast.Constant:
    return ast.Constant(value, **at)


def abandoned(at: Place) -> ast.Constant:
    """Stands for anything, in an attempt that is going to be thrown away."""
    return constant(None, at)


def runtime(attribute: str, at: Place, is_probe: bool = False) -> RuntimeName:
    """A probe must be the first thing evaluated in an `is` test that a branch depends on."""
    node = RuntimeName((PROBE if is_probe else LOOKUP) + attribute, LOAD, **at)
    node.attribute, node.is_probe = attribute, is_probe
    return node


def attribute(value: ast.expr, attr: str, at: Place) -> ast.Attribute:
    return ast.Attribute(value, attr, LOAD, **on_one_line(at))


def marker(value: ast.expr | None, kind: Kind, at: Place, data: Any = None) -> Marker:
    value = value or constant(None, at)
    if isinstance(value, ast.Call) and getattr(value.func, "id", "") == "super":
        value = ast.IfExp(constant(True, at), value, constant(None, at), **at)  # or it becomes LOAD_SUPER_ATTR
    node = Marker(value, "", LOAD, **on_one_line(at))
    node.kind, node.data = kind, data
    return node


def marker_statement(kind: Kind, at: Place, data: Any = None) -> ast.stmt:
    return ast.Expr(marker(None, kind, at, data), **at)


def marker_kind(node: ast.AST | None) -> Kind | None:
    return node.kind if type(node) is Marker else None


def call(function: ast.expr | str, arguments: list[ast.expr], at: Place) -> ast.Call:
    return ast.Call(runtime(function, at) if isinstance(function, str) else function, arguments, [], **at)


def same(left: ast.expr, right: ast.expr, at: Place) -> ast.Compare:
    return ast.Compare(left, [ast.Is()], [right], **at)


def every(tests: list[ast.expr], at: Place) -> ast.expr:
    return ast.BoolOp(ast.And(), tests, **at) if len(tests) > 1 else tests[0]


def negated(test: ast.expr, at: Place) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test, **at)


def truth(condition: ast.expr, at: Place) -> ast.expr:
    return ast.IfExp(condition, constant(True, at), constant(False, at), **at)


def assign(identifier: str, value: ast.expr, at: Place) -> ast.Assign:
    return ast.Assign([ast.Name(identifier, STORE, **at)], value, **at)


def when(test: ast.expr, body: list[ast.stmt], orelse: list[ast.stmt], at: Place) -> ast.If:
    return ast.If(test, body, orelse, **at)


def rebuilt(node: Any, at: Place | None, **fields: Any) -> Any:
    """A copy of `node` with some fields replaced, and moved to `at` if that is given."""
    copy = ast.AST.__new__(type(node))
    copy.__dict__.update(node.__dict__, **fields)
    if at and "lineno" in node.__dict__:
        copy.__dict__.update(at)
    return copy
