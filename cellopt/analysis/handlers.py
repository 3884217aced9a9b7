"""What handlers do with an error: discard it without a look, or perhaps keep it and its traceback."""

import ast
from functools import partial

from cellopt.analysis.captures import assignment_after, definition, is_bound
from cellopt.analysis.scopes import Facts, Scope, Variable, is_private


def _is_quiet(part: ast.AST | None, facts: Facts) -> bool:
    """It cannot fail, and runs none of the program's code."""
    is_quiet = partial(_is_quiet, facts=facts)
    match part:
        case None | ast.Constant() | ast.Pass() | ast.Break() | ast.Continue():
            return True
        case ast.Name(_, ast.Store()):
            return part in facts.variable
        case ast.Name():
            variable = facts.variable.get(part)
            return bool(variable and is_bound(part, variable))
        case ast.Tuple(elements) | ast.List(elements):
            return all(map(is_quiet, elements))
        case ast.Dict([]) | ast.UnaryOp(ast.USub(), ast.Constant(int())):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as items, "append"), [item], [])):
            variable = facts.variable.get(items)
            return bool(variable and isinstance(definition(variable), ast.List)) and is_quiet(items) and is_quiet(item)
        case ast.Return(value):
            return is_quiet(value)
        case ast.Assign(targets, value):
            return all(isinstance(target, ast.Name) for target in targets) and all(map(is_quiet, [*targets, value]))
    return False


def swallows(node: ast.Try | ast.TryStar, facts: Facts) -> bool:
    """The handlers neither name the exception nor run code that could ask for it."""

    def is_named(part: ast.expr | None) -> bool:
        return all(map(is_named, part.elts)) if isinstance(part, ast.Tuple) else isinstance(part, ast.Name | None)

    return (
        isinstance(node, ast.Try)
        and bool(node.handlers)
        and all(
            not handler.name and is_named(handler.type) and all(_is_quiet(part, facts) for part in handler.body)
            for handler in node.handlers
        )
    )


def dropped_types(node: ast.Try | ast.TryStar, facts: Facts) -> tuple[str, ...]:
    """The globals that the handlers of a `try` which swallows are named by. Empty if one of them is a variable."""
    types = [handler.type or ast.Name("BaseException") for handler in node.handlers]
    names = [part for kind in types for part in ast.walk(kind) if isinstance(part, ast.Name)]
    return (
        () if any(name in facts.variable or is_private(name.id) for name in names) else tuple(name.id for name in names)
    )


def assigned_after_catching(scope: Scope) -> Variable | None:
    """A variable that the function may assign while an error that it has caught is still held.

    The error's traceback has the function's frame, so it shows the new value.
    """
    starts: list[ast.stmt] = []
    for node in scope.handling:
        if isinstance(node, ast.With | ast.AsyncWith):  # `__exit__` may keep the error and suppress it
            starts.append(node.body[-1])
            continue
        starts += [] if swallows(node, scope.facts) else [handler.body[0] for handler in node.handlers]
        if not all(isinstance(part, ast.Assign) and _is_quiet(part, scope.facts) for part in node.finalbody):
            starts.append(node.finalbody[0])  # it may raise an error whose context is the first
    points = scope.facts.point
    for variable in scope.variables.values():
        if variable.handlers:  # the end of its `except ... as` block unbinds it
            ticks = [points[node].tick for node in scope.handling]
            if any(block.start <= tick < block.end for block in variable.handlers for tick in ticks):
                return variable
        elif any(assignment_after(variable, points[start]) for start in starts):
            return variable
    return None
