"""Prints a tree as `ast.unparse` does, without the brackets that people leave out."""

import ast
import copy
from typing import Any


class Copier(ast.NodeTransformer):
    """Returns a new tree: the given one shares nodes with the written function."""

    def generic_visit(self, node: ast.AST) -> Any:
        node = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, field, list(value))
        return super().generic_visit(node)


def verbatim(text: str) -> ast.Name:
    """`ast.unparse` prints a name as it is, so one can hold any text."""
    return ast.Name(text, ast.Load())


def remark(text: str) -> ast.stmt:
    return ast.Expr(verbatim(text))


def text_of(tree: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(_Unbracketer().visit(tree)))


class _Unbracketer(Copier):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        made = self.generic_visit(node)
        if [*map(type, made.args)] == [ast.GeneratorExp] and not made.keywords:
            made.args = [_bare(made.args[0])]
        return made

    def visit_Assign(self, node: ast.Assign | ast.Return) -> ast.stmt:
        made = self.generic_visit(node)
        if isinstance(made.value, ast.Tuple) and len(made.value.elts) > 1:
            made.value = _bare(made.value)
        return made

    visit_Return = visit_Assign

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node  # how the strings inside it are quoted depends on what is around them


def _bare(node: ast.expr) -> ast.expr:
    return verbatim(ast.unparse(node)[1:-1])
