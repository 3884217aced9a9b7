"""Where a function passes its own `**kwargs` on, and who else may hold that dict by then."""

import ast
from typing import NamedTuple

from cellopt.analysis.captures import entry_point, in_loop_since
from cellopt.analysis.entry import packs
from cellopt.analysis.scopes import Function, Scope, Variable

METHODS = ("get", "pop", "setdefault", "update", "copy")  # these keep no reference to the dict


class Spread(NamedTuple):
    """A call whose only keywords are `**kwargs`, while nothing else refers to that dict."""

    kwargs: Variable
    is_last_use: bool


def spreads(scope: Scope) -> dict[ast.Call, Spread]:
    kwargs, facts = packs(scope)[1] if isinstance(scope.node, Function) else None, scope.facts
    if not kwargs or kwargs.reassigned or kwargs.pinned:
        return {}
    calls = {load: call for load in kwargs.loads if (call := _spreading_call(load, scope))}
    if any(facts.user[load] is not scope and load not in calls for load in kwargs.loads):
        return {}  # a closure could change the dict at any time
    escapes = [facts.point[load] for load in kwargs.loads if load not in calls and _may_escape(load, scope)]
    paths: dict[ast.AST | None, list[list[ast.AST]]] = {}  # to each load, by statement
    for path in map(scope.holders, kwargs.loads):
        paths.setdefault(_statement(path), []).append(path)
    found = {}
    for load, call in calls.items():
        point, is_own = facts.point[load], facts.user[load] is scope
        is_repeated = not is_own or in_loop_since(entry_point(scope), point)
        if escapes and (is_repeated or escapes[0].tick < point.tick):
            continue
        is_returned = isinstance(facts.parent[call], ast.Return) and is_own and not scope.has_handlers
        is_last = is_returned or load is kwargs.loads[-1] and not is_repeated
        # In `kwargs.update(a=f(**kwargs))` the dict is loaded before the call, but changed after it.
        is_held = is_last and any(call not in path for path in paths[_statement(scope.holders(load))])
        found[call] = Spread(kwargs, is_last and not is_held and not kwargs.capturers)
    return found


def _statement(path: list[ast.AST]) -> ast.AST | None:
    """None in a lambda, which has none."""
    return next((holder for holder in path if isinstance(holder, ast.stmt)), None)


def _spreading_call(load: ast.Name, scope: Scope) -> ast.Call | None:
    keyword = scope.facts.parent[load]
    if not isinstance(keyword, ast.keyword) or keyword.arg:
        return None
    call = scope.facts.parent[keyword]
    return call if isinstance(call, ast.Call) and call.keywords == [keyword] else None


def _may_escape(load: ast.Name, scope: Scope) -> bool:
    parent = scope.facts.parent
    match use := parent[load]:
        case ast.Subscript(operand) | ast.If(operand) | ast.IfExp(operand) | ast.UnaryOp(ast.Not(), operand):
            return operand is not load
        case ast.keyword(None):
            return False
        case ast.Compare(_, [ast.In() | ast.NotIn()], [operand]):
            return operand is not load
        case ast.Attribute(_, method):
            return method not in METHODS or getattr(parent[use], "func", None) is not use
    return True
