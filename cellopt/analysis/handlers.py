"""Which `try` statements drop what they catch, so that its traceback need not be restored."""

import ast

from cellopt.analysis.calls import Calls
from cellopt.analysis.captures import is_bound
from cellopt.analysis.scopes import Scope


def swallows(node: ast.Try | ast.TryStar, scope: Scope, calls: Calls) -> bool:
    """The errors come from operators or builtins, and the handlers neither name them nor run code that could ask."""

    def is_quiet(part: ast.AST | None) -> bool:
        match part:
            case None | ast.Constant() | ast.Pass() | ast.Break() | ast.Continue():
                return True
            case ast.Name(_, ast.Store()):
                return part in scope.facts.variable
            case ast.Name():
                variable = scope.facts.variable.get(part)
                return bool(variable and is_bound(part, variable))
            case ast.Return(value):
                return is_quiet(value)
            case ast.Assign(targets, value):
                return all(map(is_quiet, [*targets, value]))
        return False

    def is_builtin(part: ast.expr | None) -> bool:
        if isinstance(part, ast.Tuple):
            return all(map(is_builtin, part.elts))
        return part is None or isinstance(part, ast.Name) and calls.target(part, scope) is True

    inside = [part for statement in node.body for part in ast.walk(statement)]
    return (
        isinstance(node, ast.Try)
        and all(not each.name and is_builtin(each.type) and all(map(is_quiet, each.body)) for each in node.handlers)
        and not any(isinstance(part, ast.Raise | ast.Try | ast.With | ast.Await) for part in inside)
        and all(calls.target(part.func, scope) is True for part in inside if isinstance(part, ast.Call))
    )
