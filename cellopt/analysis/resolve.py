"""Ties each name to its variable, once the walk has seen every binding."""

import ast
from typing import NamedTuple

from cellopt.analysis.scopes import Scope, Variable
from cellopt.limits import Declined


class Mention(NamedTuple):
    name: str
    node: ast.AST | None
    scope: Scope
    stores: bool = False
    pins: bool = False
    deletes: bool = False


def resolve(root: Scope, mentions: list[Mention]) -> None:
    facts = root.facts
    for name, node, scope, stores, pins, deletes in mentions:
        variable = scope.variables.get(name) or _outer_variable(name, scope, is_certain=node is not None)
        if node and not stores:
            facts.user[node] = scope
        if variable is None:
            scope.globals.add(name)
            continue
        variable.pinned |= pins
        variable.deleted |= deletes
        if node:
            facts.variable[node] = variable
        if stores:
            variable.inner_stores.append(node or scope.node)
        elif isinstance(node, ast.Name):
            variable.loads.append(node)
    scopes = root.descendants()
    for scope in scopes:
        # From 3.12 a comprehension's variable is a slot of the frame around it, and may share a name with a cell there.
        hiding = (
            {name for inner in scope.sharing_its_frame()[1:] for name in inner.variables} if scope.has_frame else ()
        )
        for variable in scope.free if hiding else ():
            if variable.name in hiding:
                raise Declined(f"CPython can mix up the captured `{variable.name}` with a comprehension's own")
    for scope in scopes[1:]:
        scope.qualname = _qualname(scope)
    for scope in reversed(scopes[1:]):
        assert scope.parent
        scope.parent.globals |= scope.globals
        scope.parent.has_private_names |= scope.has_private_names


def _outer_variable(name: str, user: Scope, is_certain: bool) -> Variable | None:
    between = []
    scope: Scope | None = user
    while scope and name not in scope.variables:
        if name in scope.declared_global:
            return None
        between.append(scope)
        scope = scope.parent
    if scope is None:
        return None
    variable = scope.variables[name]
    if variable not in between[-1].free:
        variable.capturers.append(between[-1])
    for inner in between:
        inner.free[variable] = is_certain or inner.free.get(variable, False)
    return variable


def _qualname(scope: Scope) -> str:
    parent = scope.parent
    assert parent
    if scope.name in parent.declared_global:
        return scope.name
    while not parent.has_frame and parent.parent:
        parent = parent.parent
    if parent.is_top_level:
        return scope.name
    return f"{parent.qualname}{'' if parent.is_comprehension else '.<locals>'}.{scope.name}"
