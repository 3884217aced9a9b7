"""`inline` for a local function that has to exist. It is made as written, and its calls are still replaced.

def fits(job): return job.size <= room          def fits(job): return job.size <= room
if fits(job): ...                          ->   if job.size <= room: ...
log.debug("...")                                log.debug("...")

Once other code may have got hold of the function, a call needs a guard on its code. `inline.callees` says if that pays.
"""

import ast

from cellopt.analysis.captures import definition
from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.ir.nodes import Place
from cellopt.rewrite.closures import making
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Local, Shown
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower import guards
from cellopt.rewrite.lower.expressions import expr


class RealFunction(LocalFunction):
    def __init__(self, home: Cursor, scope: Scope, variable: Variable, local: Local, code: object) -> None:
        super().__init__(home, scope, variable)
        self.local, self.code, self.is_made, self.escapes = local, code, True, True

    def holder(self) -> Local:
        return self.local

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        return self.local.read(cx, at)

    def shown(self) -> Shown:
        return self.local

    def may_be_patched(self) -> bool:
        assert self.variable and self.home.activation.node
        return self.home.job.exposure.may_be_patched(self.variable, self.home.activation.node)

    def guards(self, cx: Cursor, at: Place) -> list[ast.expr]:
        if not self.may_be_patched():
            return []
        function = self.read(cx, at)
        return guards.once_in_loop(cx, function, self, [guards.has_code(function, self.code, at)], at)


def define(cx: Cursor, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign) -> bool:
    target = node.targets[0] if isinstance(node, ast.Assign) else node
    variable, local = cx.facts.variable.get(target), cx.binding(target)
    value = definition(variable) if variable and cx.may_rewrite and cx.job.constraints.may_replace_variables else None
    if not variable or not isinstance(local, Local) or not isinstance(value, Function) or not variable.loads:
        return False
    scope = cx.facts.scope[value]
    if scope.decorators or cx.job.calls.why_not_inlined(scope) or _is_recursive(variable):
        return False
    if cx.job.exposure.is_handed_out(variable):  # no guard sees a change through its cells, or from C
        return False
    code: object
    if isinstance(node, ast.Assign):
        if scope.yields:
            return False
        cx.store(local, expr(cx, node.value), cx.at(target))
        code = cx.job.units[scope]
    else:
        code = making.real_def(cx, scope)
    local.function = RealFunction(cx, scope, variable, local, code)
    cx.job.mark_uses_dirty(variable)
    return True


def _is_recursive(variable: Variable) -> bool:
    """Copies of a cycle would use up the budget that its small helpers need."""
    reached = {variable: None}
    pending = [variable]
    for each in pending:
        scope = each.scope.facts.scope.get(definition(each) or each.scope.node)
        for further in scope.free if scope and scope is not each.scope else ():
            if further is variable:
                return True
            if further not in reached:
                reached[further] = None
                pending.append(further)
    return False
