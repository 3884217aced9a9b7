"""`entry`: picks the plans worth folding, and marks where `fold.entry` is to put them."""

import ast

from cellopt.analysis import entry
from cellopt.analysis.parameters import signature
from cellopt.analysis.scopes import Scope, Variable, has_docstring
from cellopt.ir import markers, nodes
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.statements import statement

MOST_PLANS = 4  # each costs the calls that match none of them a comparison
LEAST_STEPS = 3


def packs_to_build(cx: Cursor, scope: Scope, plan: entry.Plan, originals: bool = False) -> list[Variable]:
    """The variables whose tuple, list or dict someone can still see after the entry."""
    args = entry.packs(scope)[0]
    loses_arguments = bool(args and (args.deleted or args.reassigned))  # then only the other packs keep them alive

    def keeps_items_alive(variable: Variable) -> bool:
        is_assigned_later = variable.store_ticks[-1:] > [plan.tick]
        return is_assigned_later or not originals and variable.parameter or loses_arguments and variable is not args

    return [
        variable
        for variable, value in plan.values.items()
        if isinstance(value, entry.Pack) and (originals or not value.original)
        if variable in plan.needed
        or cx.job.calls.is_visible(variable, scope)
        or (value.items and keeps_items_alive(variable))
    ]


def emit_entry(cx: Cursor) -> int:
    """Emit the statements that the plans stand for, and return the index of the first one that is left."""
    scope, node = cx.scope, cx.scope.node
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    start = int(has_docstring(node))
    if not (cx.job.enabled("entry") and cx.may_rewrite and any(entry.packs(scope))):
        return start
    found = entry.plans(scope)
    plans = {count: plan for count, plan in found.items() if plan.steps >= (2 if count is None else LEAST_STEPS)}
    if not plans:
        if found:
            cx.decide(node, "entry", "entry", False, "its unpacking is already as cheap as a folded one")
        return start
    cx.unit.plans = plans = dict(list(plans.items())[:MOST_PLANS])
    cx.unit.built = {count: packs_to_build(cx, scope, plan) for count, plan in plans.items()}
    amounts = signature(scope)
    summary = f": {scope.name}({ast.unparse(amounts.arguments)})" if amounts else ""
    cx.decide(node, "entry", "entry", True, "its entry is folded into one dispatch" + summary)
    resumes, at = {plan.resume for plan in plans.values()}, cx.at(node.body[start])
    cx.emit(nodes.mark(markers.ENTRY, at))
    for index in range(start, max(resumes)):
        statement(cx.but(can_emit_statements=False), node.body[index])
        if index + 1 in resumes:
            cx.emit(nodes.mark(markers.RESUME.format(index + 1), at))
    return max(resumes)
