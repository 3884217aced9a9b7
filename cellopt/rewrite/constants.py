"""`constants`: a closure gets a variable that is bound once, to a literal, as a constant.

limit = 10                      limit = 10
return lambda x: x < limit  ->  return lambda x: x < 10
"""

from cellopt.analysis.captures import definition, is_literal
from cellopt.analysis.scopes import Scope, Variable
from cellopt.rewrite.cursor import Const, Cursor


def constant_for(cx: Cursor, closure: Scope, variable: Variable) -> Const | None:
    binding, value = cx.lookup(variable), definition(variable)
    if isinstance(binding, Const) and binding.everywhere:
        return binding
    if not cx.job.enabled("constants") or not is_literal(value) or not cx.is_final(variable):
        return None
    if any(cx.job.calls.is_visible(variable, scope) for scope in closure.descendants() if variable in scope.free):
        return None
    cx.decide(variable.stores[0], "closure", "constants", True, f"`{variable.name}` is passed as a constant")
    return Const(value, everywhere=True)  # type: ignore[arg-type]
