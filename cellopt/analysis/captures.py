"""Which captured variables need a cell: those that can be assigned after the capture."""

import ast
from bisect import bisect_left, bisect_right

from cellopt.analysis.scopes import Facts, Point, Region, Scope, Variable

DISPLAY_TYPES: dict[type, type] = {
    ast.List: list,
    ast.ListComp: list,
    ast.Set: set,
    ast.SetComp: set,
    ast.Dict: dict,
    ast.DictComp: dict,
}


def assignment_after(variable: Variable, point: Point) -> ast.AST | None:
    """An assignment that can run after `point`, which is in the variable's own scope."""
    if variable.inner_stores:
        return variable.inner_stores[0]
    ticks, tick = variable.store_ticks, point.tick
    region: Region | None = point.region
    while region:
        index = bisect_left(ticks, region.start) if region.loop else bisect_right(ticks, tick)
        if index < len(ticks) and ticks[index] <= region.end:
            return variable.stores[index]
        if region.terminal:
            break
        tick, region = region.resume, region.parent
    return None


def can_follow(start: Point, point: Point) -> bool:
    """`point` can be reached after `start`, in the same run of their scope."""
    tick = start.tick
    region: Region | None = start.region
    while region:
        if (region.start if region.loop else tick + 1) <= point.tick <= region.end:
            return True
        if region.terminal:
            break
        tick, region = region.resume - 1, region.parent
    return False


def is_final(variable: Variable, point: Point) -> bool:
    """From `point` on, the variable has one value."""
    return variable.steady and variable.bound_at(point) and not assignment_after(variable, point)


def capture_point(variable: Variable, user: Scope) -> Point:
    """Where the variable's scope makes the closure that leads to `user`."""
    while user.parent is not variable.scope:
        assert user.parent
        user = user.parent
    return user.facts.point[user.node]


def is_rebound_after_capture(variable: Variable) -> bool:
    """After a closure has captured it, it may be assigned while it has a value, which is then released."""
    scope, stores, known = variable.scope, variable.stores, variable.scope.facts.rebound
    if variable not in known:
        is_assigned = any(assignment_after(variable, capture_point(variable, user)) for user in variable.capturers)
        known[variable] = is_assigned and (variable.reassigned or not stores or _is_in_loop(stores[0], scope))
    return known[variable]


def _is_in_loop(node: ast.AST, scope: Scope) -> bool:
    loops = (isinstance(holder, ast.For | ast.AsyncFor | ast.While) for holder in scope.holders(node))
    return scope.is_comprehension or any(loops)


def is_bound(node: ast.Name, variable: Variable) -> bool:
    """Reading `node` cannot fail."""
    facts = variable.scope.facts
    user = facts.user[node]
    return variable.bound_at(facts.point[node] if user is variable.scope else capture_point(variable, user))


def why_boxed(variable: Variable, closure: Scope) -> str:
    """Why `variable` cannot be given to `closure` by value; empty if it can."""
    point = capture_point(variable, closure)
    where = f"`{closure.name}` captures it on line {closure.line}"
    if variable.stores == [closure.node]:
        return f"`{variable.name}` stays in a cell, since the function refers to itself"
    if blamed := assignment_after(variable, point):
        verb = "deleted" if isinstance(getattr(blamed, "ctx", None), ast.Del) else "assigned"
        return f"`{variable.name}` stays in a cell: {verb} on line {getattr(blamed, 'lineno', 0)}, after {where}"
    if not variable.bound_at(point):
        return f"`{variable.name}` stays in a cell: it may be unbound when {where}"
    return ""


def in_loop_since(start: Point, point: Point) -> bool:
    """`point` can be reached more than once for each time that `start` is."""
    region: Region | None = point.region
    while region and region.start > start.tick:
        if region.loop:
            return True
        region = region.parent
    return False


def is_cold(scope: Scope, start: Point, point: Point) -> bool:
    """Some path from `start` leaves the function normally without reaching `point`."""
    if point.region.start > start.tick:
        return True
    returns = scope.returns
    index = bisect_left(returns, start.tick, key=lambda node: scope.facts.point[node].tick)
    if index == len(returns):
        return False
    early = scope.facts.point[returns[index]]
    return early.region is not point.region and early.tick < point.tick


def entry_point(scope: Scope) -> Point:
    return Point(scope.facts.point[scope.node].tick, 0, Region(None, 0))


def definition(variable: Variable) -> ast.AST | None:
    """The `def` or the expression that gives the variable its only value."""
    if variable.parameter or variable.pinned or variable.deleted or variable.reassigned or not variable.stores:
        return None
    store = variable.stores[0]
    if isinstance(store, ast.FunctionDef | ast.AsyncFunctionDef):
        return store
    statement = variable.scope.facts.parent[store]
    if isinstance(statement, ast.AnnAssign) or isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement.value
    return None


def is_literal(node: ast.AST | None) -> bool:
    """An immutable value that the compiler turns into one constant."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return isinstance(node.operand, ast.Constant) and type(node.operand.value) in (int, float)
    if isinstance(node, ast.Tuple):
        return len(node.elts) < 30 and all(map(is_literal, node.elts))
    return isinstance(node, ast.Constant)


def exact_type(node: ast.expr, facts: Facts) -> type | None:
    """The type of a literal, or of a variable whose only value is a display."""
    variable = facts.variable.get(node)
    value = definition(variable) if variable and isinstance(node, ast.Name) and is_bound(node, variable) else node
    return type(value.value) if isinstance(value, ast.Constant) else DISPLAY_TYPES.get(type(value))
