"""Prints the tree that the optimizer compiles as short Python, for people. The text is not meant to be run."""

import ast
import copy
import keyword
from typing import Any

from cellopt.analysis.scopes import Scope
from cellopt.ir.jumps import bodies
from cellopt.ir.markers import Kind, Marker, RuntimeName
from cellopt.ir.nodes import marker_kind
from cellopt.ir.readable_entries import ENTRY, RESUME, Def, remark, show_entries
from cellopt.runtime.known import ROWS

METHODS = {list: "append", set: "add", dict: "__setitem__"}
CALLS = {Kind.SET: "set", Kind.ITER_NOW: "iter", Kind.TUPLE: "tuple", Kind.FORWARD: "uncopied"}
ORIGINS = {known.name: known.origin for known in ROWS} | {"len": "builtins.len", "is_on": "CELLOPT_IS_ON"}


def readable(tree: ast.AST, scope: Scope) -> str:
    """`tree` is the rewritten form of the outermost function whose scope is `scope`."""
    made: Def = _Simplifier().visit(tree)
    if isinstance(scope.node, Def):  # the module evaluates these, so the optimizer leaves them out
        made.args, made.returns, made.decorator_list = scope.node.args, scope.node.returns, scope.node.decorator_list
        made.type_params = getattr(scope.node, "type_params", [])  # type: ignore[union-attr, unused-ignore]
    else:
        made.name, made.args = "lambda_", scope.arguments
    show_entries(made, scope)
    _drop_idle_statements(made)
    _rename_temporaries(made)
    return text_of(made)


def text_of(tree: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(tree))


def _drop_idle_statements(tree: ast.AST) -> None:
    for node in ast.walk(tree):
        if isinstance(node, Def):
            changed = {
                part.id for part in ast.walk(node) if isinstance(part, ast.Name) and type(part.ctx) is not ast.Load
            }
            for declaration in [statement for statement in node.body if isinstance(statement, ast.Nonlocal)]:
                declaration.names = [name for name in declaration.names if name in changed]
            node.body = [statement for statement in node.body if getattr(statement, "names", None) != []]
            match node.body:
                case [*_, ast.If() | ast.For() | ast.While(), ast.Return(ast.Constant(None))]:
                    node.body.pop()
        for body in bodies(node) if isinstance(node, ast.stmt) else ():
            ends = (index for index, statement in enumerate(body) if isinstance(statement, ast.Return))
            del body[next(ends, len(body)) + 1 :]
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]


def _name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def _is_guard(test: ast.expr) -> bool:
    """A test that a callee is the expected one, as opposed to one of an item's type."""
    return any(getattr(part, "is_probe", False) or marker_kind(part) is Kind.CODE for part in ast.walk(test))


class _Simplifier(ast.NodeTransformer):
    """Returns a new tree: the given one shares nodes with the written function."""

    def __init__(self) -> None:
        self.held: list[str] = []  # the collections that are on the stack
        self.holds = 0
        self.copies: dict[str, str] = {}  # a cell that is made for one closure, and the variable that it copies

    def generic_visit(self, node: ast.AST) -> Any:
        node = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, field, list(value))
        return super().generic_visit(node)

    def visit_RuntimeName(self, node: RuntimeName) -> ast.expr:
        return _name(node.attribute)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(self.copies.get(node.id, node.id), node.ctx)

    def visit_Marker(self, node: Marker) -> ast.expr:
        kind, value = node.kind, self.visit(node.value)
        if kind in CALLS:
            return ast.Call(_name(CALLS[kind]), [] if kind is Kind.SET else [value], [])
        if kind in (Kind.ENTRY, Kind.RESUME, Kind.CODE):
            return _name({Kind.ENTRY: ENTRY, Kind.RESUME: RESUME.format(node.data), Kind.CODE: "EXPECTED"}[kind])
        if kind is Kind.STORE_ITEM:
            (collection, *operands), added_to = value.elts, dict
        elif kind is Kind.PUSH:
            collection, operands, added_to = _name(self.held[-1]), value.elts, node.data[0]
        else:
            return _name(self.held.pop()) if kind is Kind.TAKE else value
        return ast.Call(ast.Attribute(collection, METHODS[added_to], ast.Load()), operands, [])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        made = self.generic_visit(node)
        expected = node.left.value if isinstance(node.left, ast.Subscript) else node.left
        if isinstance(expected, RuntimeName) and expected.is_probe:
            if expected.attribute == "is_on":
                return _name(ORIGINS["is_on"])
            made.left, made.comparators = made.comparators[0], [_name(ORIGINS.get(expected.attribute, "EXPECTED"))]
        return made

    def visit_Addition(self, node: ast.Expr) -> ast.stmt | None:
        return self.visit_Expr(ast.Expr(node.value))

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | None:
        if marker_kind(node.value) in (Kind.RELEASE, Kind.REGION):
            return None
        made = self.generic_visit(node)
        if marker_kind(node.value) is Kind.HOLD:
            self.holds += 1
            self.held.append(f"items.0{self.holds}")
            return ast.Assign([ast.Name(self.held[-1], ast.Store())], made.value)
        match made.value:
            case ast.Call(ast.Attribute(mapping, "__setitem__"), [key, value]) if marker_kind(node.value):
                return ast.Assign([ast.Subscript(mapping, key, ast.Store())], value)
        return made

    def visit_Assign(self, node: ast.Assign) -> ast.stmt | None:
        if marker_kind(node.value) is Kind.EMPTY_CELL:
            return None
        made = self.generic_visit(node)
        match made:
            case ast.Assign([ast.Name(cell)], ast.Name(variable)) if marker_kind(node.value) is Kind.CELL:
                if cell.partition(".")[0] == variable.partition(".")[0]:
                    self.copies[cell] = variable
                    return None
        return made

    def visit_For(self, node: ast.For) -> ast.stmt:
        made, items = self.generic_visit(node), node.iter
        while isinstance(items, Marker):  # the loop's own `iter` goes without saying
            items = items.value
        if items is not node.iter:
            made.iter = self.visit(items)
        return made

    def visit_If(self, node: ast.If) -> ast.stmt | None:
        if isinstance(node.test, ast.Constant) and node.test.value is False and not node.orelse:
            return None
        if not _is_guard(node.test):
            return self.generic_visit(node)
        made = self.generic_visit(ast.If(node.test, node.body, []))
        made.orelse = self.generic_visit(ast.Module(node.orelse, [])).body
        is_alternative = [*map(type, node.orelse)] == [ast.If] and _is_guard(node.orelse[0].test)  # type: ignore[attr-defined]
        if not is_alternative and any(True for statement in made.orelse for _ in bodies(statement)):
            made.orelse = [remark("...  # as written")]
        return made

    def visit_Try(self, node: ast.Try) -> ast.stmt | list[ast.stmt]:
        made = self.generic_visit(node)
        return made if made.handlers or made.finalbody else made.body  # its `finally` only released temporaries


def _rename_temporaries(tree: ast.AST) -> None:
    """`item.7` becomes `item`, or `item_2` if that is taken."""
    holders: list[tuple[Any, str]] = []
    own_targets = set()  # variables of comprehensions clash with nothing outside them
    for node in _in_order(tree):
        if isinstance(node, ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp):
            bound = {getattr(part, "id", "") for clause in node.generators for part in ast.walk(clause.target)}
            own_targets |= {part for part in ast.walk(node) if getattr(part, "id", None) in bound}
        if not isinstance(node, ast.alias):
            holders += [
                (node, field) for field in ("id", "arg", "name", "rest") if type(getattr(node, field, 0)) is str
            ]
        elif node.asname:
            holders.append((node, "asname"))
    taken = {getattr(node, field) for node, field in holders if node not in own_targets} | set(keyword.kwlist)
    names: dict[str, str] = {}

    def renamed(name: str) -> str:
        hint, _, number = name.partition(".")
        if not number.isdigit():
            return name
        if name not in names:
            hint = hint if hint.isidentifier() else "temp"
            candidates = (f"{hint}_{index}" if index > 1 else hint for index in range(1, len(taken) + 2))
            names[name] = next(candidate for candidate in candidates if candidate not in taken)
            taken.add(names[name])
        return names[name]

    for node, field in holders:
        setattr(node, field, renamed(getattr(node, field)))
    for node in ast.walk(tree):
        if isinstance(node, ast.Nonlocal):
            node.names = [renamed(name) for name in node.names]


def _in_order(node: ast.AST) -> list[ast.AST]:
    return [node, *(inner for child in ast.iter_child_nodes(node) for inner in _in_order(child))]
