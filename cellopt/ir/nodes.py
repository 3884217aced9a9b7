"""Builds syntax trees. Also some statements that exist only until a function's body is finished."""

import ast
from typing import Any

from cellopt.ir import markers

Place = dict[str, Any]  # the four position attributes of a node
LOAD, STORE = ast.Load(), ast.Store()


class Label:
    """The end of a `Labelled`."""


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
    """Lets go of temporaries. Which of them ever hold something is known only at the end."""

    def __init__(self, temps: list[Any], at: Place, is_protected: bool) -> None:
        self.temps, self.at, self.is_protected = temps, at, is_protected


def place_of(node: Any) -> Place:
    return {field: getattr(node, field) for field in ("lineno", "col_offset", "end_lineno", "end_col_offset")}


def name(identifier: str, at: Place) -> ast.Name:
    return ast.Name(identifier, LOAD, **at)


def constant(value: Any, at: Place) -> ast.Constant:
    return ast.Constant(value, **at)


def abandoned(at: Place) -> ast.Constant:
    """Stands for anything, in an attempt that is going to be thrown away."""
    return constant(None, at)


def link(target: str | int, at: Place) -> ast.Constant:
    """A builtin or a helper, by name, or a site, by number. No program can patch it."""
    return ast.Constant(f"{markers.LINK}{target}", **at)


def attribute(value: ast.expr, attr: str, at: Place) -> ast.Attribute:
    if attr[0] == "<" and isinstance(value, ast.Call) and getattr(value.func, "id", "") == "super":
        value = ast.IfExp(constant(True, at), value, constant(None, at), **at)  # or it becomes LOAD_SUPER_ATTR
    return ast.Attribute(value, attr, LOAD, **at)


def marked(value: ast.expr, marker: str, at: Place) -> ast.Attribute:
    """A marker whose position matters. The compiler changes one that spans lines, so then the name carries it."""
    if at["lineno"] != at["end_lineno"]:
        marker += "@{lineno},{end_lineno},{col_offset},{end_col_offset}".format(**at)
    return attribute(value, marker, at)


def call(function: ast.expr | str, arguments: list[ast.expr], at: Place) -> ast.Call:
    return ast.Call(link(function, at) if isinstance(function, str) else function, arguments, [], **at)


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


def mark(marker: str, at: Place) -> ast.stmt:
    return ast.Expr(attribute(constant(None, at), marker, at), **at)


def rebuilt(node: Any, at: Place, **fields: Any) -> Any:
    """A copy of `node` with some fields replaced."""
    copy = ast.AST.__new__(type(node))
    copy.__dict__.update(node.__dict__, **fields)
    if "lineno" in node.__dict__:
        copy.__dict__.update(at)
    return copy
