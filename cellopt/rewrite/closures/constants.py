"""`constants`: under `rewrite_signatures`, a closure gets a variable that is bound once, to a literal, as a constant.

limit = 10                      limit = 10
return lambda x: x < limit  ->  return lambda x: x < 10
"""

import ast

from cellopt.analysis.captures import definition, is_literal
from cellopt.analysis.scopes import Scope, Variable
from cellopt.rewrite.core.bindings import Const
from cellopt.rewrite.core.cursor import Cursor

INSPECTING = frozenset(("__closure__", "co_freevars", "cell_contents", "getclosurevars"))


def is_only_wrapped(cx: Cursor, scope: Scope) -> bool:
    """It has no decorator, other than `functools.wraps`."""
    return all(
        isinstance(decorator, ast.Call) and cx.job.calls.origin(decorator.func, scope) == "functools.wraps"
        for decorator in scope.decorators
    )


def constant_for(cx: Cursor, closure: Scope, variable: Variable) -> Const | None:
    binding, value = cx.lookup(variable), definition(variable)
    if isinstance(binding, Const) and binding.everywhere:
        return binding
    if variable in cx.job.constraints.needs_own_cell:
        return None
    if (
        not (cx.job.rewrites_signatures and cx.job.enabled("constants"))
        or not isinstance(value, ast.expr)
        or not is_literal(value)
        or not cx.is_final(variable)
    ):
        return None
    if not INSPECTING.isdisjoint(cx.job.function.names):
        return None
    users = [scope for scope in closure.descendants() if variable in scope.free]
    # A decorator may compile the function again, and look up its cells by name, as typeguard does.
    if not all(variable.name not in scope.declared_nonlocal and is_only_wrapped(cx, scope) for scope in users):
        return None
    if any(map(cx.job.exposure.looking_calls, users)):
        return None
    cx.decide(variable.stores[0], "closure", "constants", True, f"`{variable.name}` is passed as a constant")
    return Const(value, everywhere=True)
