"""Whether a function can return without having made one of some calls."""

import ast
from enum import Enum, auto

from cellopt.analysis.scopes import Scope


class Exit(Enum):
    """A way to leave statements, other than by an error."""

    NEXT = auto()
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


JUMPS = {ast.Break: Exit.BREAK, ast.Continue: Exit.CONTINUE, ast.Return: Exit.RETURN}


def always_calls(scope: Scope, calls: list[ast.Call]) -> bool:
    """Every path through the `def` makes one of `calls`, or raises. Each callee is a name, read in `scope` itself."""
    points, calling = scope.facts.point, set()
    for call in calls:
        statement = next(holder for holder in scope.holders(call) if isinstance(holder, ast.stmt))
        if points[call.func].region is points[statement].region:  # not so in `ready and call()`
            calling.add(statement)
    return not _exits(scope.statements, calling)


def _exits(statements: list[ast.stmt], calling: set[ast.stmt]) -> set[Exit]:
    """The ways to leave `statements` without having run one of `calling`."""
    found = {Exit.NEXT}
    for statement in statements:
        if Exit.NEXT in found:
            found = found - {Exit.NEXT} | _statement_exits(statement, calling)
    return found


def _statement_exits(node: ast.stmt, calling: set[ast.stmt]) -> set[Exit]:
    if node in calling or isinstance(node, ast.Raise):
        return set()
    match node:
        case ast.If():
            return _exits(node.body, calling) | _exits(node.orelse, calling)
        case ast.With() | ast.AsyncWith():
            return _exits(node.body, calling)
        case ast.Match():
            return {Exit.NEXT}.union(*(_exits(case.body, calling) for case in node.cases))
        case ast.For() | ast.AsyncFor() | ast.While():
            inside = _exits(node.body, calling)
            found = inside & {Exit.RETURN} | ({Exit.NEXT} if Exit.BREAK in inside else set())
            is_endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value
            return found if is_endless else found | _exits(node.orelse, calling)  # it may run no time
        case ast.Try() | ast.TryStar():
            found = _exits(node.body + node.orelse, calling)
            if node.body[0] not in calling:  # an error can come before the call
                found = found.union(*(_exits(handler.body, calling) for handler in node.handlers))
            final = _exits(node.finalbody, calling)
            if Exit.NEXT not in final:
                found = set()
            return found if node.body[0] in calling else found | final - {Exit.NEXT}
    return {JUMPS.get(type(node), Exit.NEXT)}
