"""Prints the tree that the optimizer compiles as short Python, for people. The text is not meant to be run."""

import ast

from cellopt.analysis.scopes import Scope
from cellopt.ir.jumps import bodies
from cellopt.ir.markers import BOUND_TO, CHECKED, Kind, Marker, RuntimeName
from cellopt.ir.nodes import marker_kind
from cellopt.ir.readable_entries import ENTRY, RESUME, Def, show_entries
from cellopt.ir.readable_names import hint_of, rename_temporaries
from cellopt.ir.readable_text import Copier, remark, text_of, verbatim
from cellopt.ir.readable_tidy import tidy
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
    tidy(made, scope.node)
    rename_temporaries(made)
    return text_of(made)


def _is_guard(test: ast.expr) -> bool:
    """A test that a callee is the expected one, as opposed to one of an item's type."""
    return any(getattr(part, "is_probe", False) or marker_kind(part) is Kind.CODE for part in ast.walk(test))


def _is_checked(node: ast.expr) -> bool:
    """The temporary in which a loop remembers the function that passed its guard."""
    return isinstance(node, ast.Name) and hint_of(node.id) == CHECKED


def _goes_without_saying(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Call(ast.Name("type")), [ast.Is()], [ast.Name("function" | "module")]):
            return True
        case ast.Compare(ast.Call(ast.Name("adopt"))):
            return True
        case ast.Compare(ast.Name(name), [ast.Is()], [ast.Name(other)]) if name == other or hint_of(name) == BOUND_TO:
            return True  # the lookup gave a method
        case ast.Compare(ast.NamedExpr(remembered)) | ast.Compare(comparators=[remembered]):
            return _is_checked(remembered)
    return False


class _Simplifier(Copier):
    """Puts Python in the place of markers, guards and what the runtime provides."""

    def __init__(self) -> None:
        self.held: list[str] = []  # the collections that are on the stack
        self.holds = 0
        self.copies: dict[str, str] = {}  # a cell that is made for one closure, and the variable that it copies

    def visit_RuntimeName(self, node: RuntimeName) -> ast.expr:
        return verbatim(node.attribute)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(self.copies.get(node.id, node.id), node.ctx)

    def visit_Marker(self, node: Marker) -> ast.expr:
        kind, value = node.kind, self.visit(node.value)
        if kind in CALLS:
            return ast.Call(verbatim(CALLS[kind]), [] if kind is Kind.SET else [value], [])
        if kind in (Kind.ENTRY, Kind.RESUME, Kind.CODE):
            return verbatim({Kind.ENTRY: ENTRY, Kind.RESUME: RESUME.format(node.data), Kind.CODE: "EXPECTED"}[kind])
        if kind is Kind.PAIR:  # shown as a bound method
            function: ast.expr = value.elts[0]
            return function.body if isinstance(function, ast.IfExp) else function
        if kind is Kind.STORE_ITEM:
            (collection, *operands), added_to = value.elts, dict
        elif kind is Kind.PUSH:
            collection, operands, added_to = verbatim(self.held[-1]), value.elts, node.data[0]
        else:
            return verbatim(self.held.pop()) if kind is Kind.TAKE else value
        return ast.Call(ast.Attribute(collection, METHODS[added_to], ast.Load()), operands, [])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        made = self.generic_visit(node)
        expected = node.left
        if isinstance(expected, RuntimeName) and expected.is_probe:
            if expected.attribute == "is_on":
                return verbatim(ORIGINS["is_on"])
            made.left, made.comparators = made.comparators[0], [verbatim(ORIGINS.get(expected.attribute, "EXPECTED"))]
        match made:
            case ast.Compare(ast.Attribute(function, "__code__")) if marker_kind(node.comparators[0]) is Kind.CODE:
                return ast.Call(verbatim("unpatched"), [function], [])
        return made

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        """`unpatched(f)` stands for the test of its type too, and for remembering the outcome in a loop."""
        made = self.generic_visit(node)
        if not _is_guard(node):
            return made
        parts = [
            part
            for value in made.values
            for part in (value.values if isinstance(value, ast.BoolOp) and type(value.op) is type(made.op) else [value])
        ]
        made.values = [part for part in parts if not _goes_without_saying(part)] or parts
        return made if made.values[1:] else made.values[0]

    def visit_Addition(self, node: ast.Expr) -> ast.stmt | None:
        return self.visit_Expr(ast.Expr(node.value))

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | None:
        if marker_kind(node.value) in (Kind.RELEASE, Kind.REGION, Kind.NO_HANDLER, Kind.KEEP):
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
        if marker_kind(node.value) is Kind.EMPTY_CELL or _is_checked(node.targets[0]):
            return None
        made = self.generic_visit(node)
        match made:
            case ast.Assign([ast.Tuple([_, function])], lookup) if marker_kind(node.value) is Kind.METHOD:
                return ast.Assign([function], lookup)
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
        match node.handlers:
            case [ast.ExceptHandler(RuntimeName(attribute="StopIteration"))] if "next(" not in text_of(made):
                return made.body + made.orelse  # `map` and `filter` end quietly if their function raises it
        return made if made.handlers or made.finalbody else made.body  # its `finally` only released temporaries
