"""Rewords a printed tree as a person would have written it. The assembler makes most of these savings too."""

import ast
from collections import Counter
from typing import Any

from cellopt.ir.jumps import bodies
from cellopt.ir.markers import MADE
from cellopt.ir.readable_entries import Def
from cellopt.ir.readable_names import hint_of, is_temporary
from cellopt.ir.readable_text import verbatim

OPPOSITES: dict[type, type] = {ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is}


def tidy(tree: Def | ast.Module, written: ast.AST) -> None:
    """Edits `tree`, whose temporaries still have their real names."""
    _Rewording(written).visit(tree)
    loads = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Load)
    for node in ast.walk(tree):
        if isinstance(node, Def):
            _drop_idle_ends(node)
        for body in bodies(node) if isinstance(node, ast.stmt) else [tree.body] if node is tree else ():
            ends = (index for index, statement in enumerate(body) if isinstance(statement, ast.Return))
            del body[next(ends, len(body)) + 1 :]
            body[:] = _without_copies(body, loads)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]


def _drop_idle_ends(function: Def) -> None:
    changed = {part.id for part in ast.walk(function) if isinstance(part, ast.Name) and type(part.ctx) is not ast.Load}
    for declaration in [statement for statement in function.body if isinstance(statement, ast.Nonlocal)]:
        declaration.names = [name for name in declaration.names if name in changed]
    function.body = [statement for statement in function.body if getattr(statement, "names", None) != []]
    match function.body:
        case [*_, ast.If() | ast.For() | ast.While(), ast.Return(ast.Constant(None))]:
            function.body.pop()


def _without_copies(body: list[ast.stmt], loads: Counter[str]) -> list[ast.stmt]:
    """`result = items` and then `return result` is `return items`."""
    kept: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Assign):
            read = [part for part in statement.targets if not _is_temporary(part) or loads[getattr(part, "id", "")]]
            statement.targets = read or statement.targets
        match kept[-1:], statement:
            case [ast.Assign([ast.Name(name)], value)], ast.Assign() | ast.Return() if is_temporary(name):
                overwrites = [getattr(part, "id", "") for part in getattr(statement, "targets", ())] == [name]
                if (loads[name] == 1 or overwrites) and _substitute(statement, name, value):
                    loads[name] -= 1
                    kept.pop()
        kept.append(statement)
    return kept


def _is_temporary(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and is_temporary(node.id)


def _substitute(statement: ast.Assign | ast.Return, name: str, value: ast.expr) -> bool:
    """Put `value` for `name`, if that is all the statement evaluates, or all that it passes to a call."""
    match statement.value:
        case ast.Name(read) if read == name:
            statement.value = value
        case ast.Call(ast.Name() | ast.Attribute(ast.Constant()), [ast.Name(read)], []) as call if read == name:
            call.args = [value]
        case _:
            return False
    return True


def _negation(test: ast.expr) -> ast.expr:
    match test:
        case ast.Compare(left, [operator], right) if type(operator) in OPPOSITES:
            return ast.Compare(left, [OPPOSITES[type(operator)]()], right)
        case ast.UnaryOp(ast.Not(), operand):
            return operand
    return ast.UnaryOp(ast.Not(), test)


def _breaks(statements: list[ast.stmt]) -> bool:
    """Whether they can leave the loop whose body they are."""
    return any(
        isinstance(statement, ast.Break)
        or any(map(_breaks, [statement.orelse] if isinstance(statement, ast.For | ast.While) else bodies(statement)))
        for statement in statements
    )


class _Rewording(ast.NodeTransformer):
    def __init__(self, written: ast.AST) -> None:
        self.written = {ast.dump(node) for node in ast.walk(written) if isinstance(node, ast.If | ast.For)}

    def visit(self, node: ast.AST) -> Any:
        """The user's own `if not x in y` is no change, and must not show as one."""
        return node if isinstance(node, ast.If | ast.For) and ast.dump(node) in self.written else super().visit(node)

    def visit_If(self, node: ast.If) -> ast.stmt:
        self.generic_visit(node)
        match node:
            case ast.If(test, [] | [ast.Pass()], [_, *_] as orelse):
                return ast.If(_negation(test), orelse, [])
            case ast.If(ast.UnaryOp(ast.Not(), ast.Compare() as test)):
                node.test = _negation(test)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.IfExp(ast.Call(ast.Name("any" | "all")) as test, ast.Constant(True), ast.Constant(False)):
                return test
            case ast.IfExp(ast.Name(flag) as test, ast.Constant(True), ast.Constant(False)) if (
                hint_of(flag) == "passed"
            ):
                return test
        return node

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        if _breaks(node.body):
            return [node]
        after, node.orelse = node.orelse, []
        return [node, *after]

    def visit_While(self, node: ast.While) -> ast.stmt:
        self.generic_visit(node)
        match node.body:  # all that the rest does is to raise the error that `reduce` would have
            case [ast.Try([ast.Assign([target]) as opening, ast.Break()]), *_, ast.Break()] if _is_temporary(target):
                return opening
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name(flag), [ast.Is()], [ast.Constant(None)]) if hint_of(flag).endswith(MADE):
                return _negation(node.left)
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        match node:
            case ast.Assign([ast.Name(flag)], ast.Constant(None)) if hint_of(flag).endswith(MADE):
                node.value = verbatim("False")
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("iter"), [ast.Name(same)])) if name == same:
                return None if is_temporary(name) else node
        return self.generic_visit(node)
