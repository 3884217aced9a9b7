"""`entry`: picks the plans worth folding, and marks where `fold.entry` is to put them."""

import ast

from cellopt import limits
from cellopt.analysis import entry
from cellopt.analysis.parameters import signature
from cellopt.analysis.scopes import Scope, has_docstring
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.statements import statement


def emit_entry(cx: Cursor) -> int:
    """Emit the statements that the plans stand for, and return the index of the first one that is left."""
    scope, node = cx.scope, cx.scope.node
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    start = int(has_docstring(node))
    if not (cx.job.enabled("entry") and cx.may_rewrite and any(entry.packs(scope))):
        return start
    found = entry.plans(scope)
    if found and cx.job.module.has_template_strings:
        cx.decide(node, "entry", "entry", False, "the `bytecode` library cannot read its module's template strings")
        return start
    plans = {
        count: plan for count, plan in found.items() if plan.steps >= (2 if count is None else limits.LEAST_ENTRY_STEPS)
    }
    if not plans:
        if found:
            cx.decide(node, "entry", "entry", False, "its unpacking is already as cheap as a folded one")
        return start
    cx.unit.plans = plans = dict(list(plans.items())[: limits.ENTRY_PLANS])
    amounts = signature(scope)
    summary = f": {scope.name}({ast.unparse(amounts.arguments)})" if amounts else ""
    summary += _only_some_calls(scope, plans, bool(amounts))
    cx.decide(node, "entry", "entry", True, "its entry is folded into one dispatch" + summary)
    resumes, at = {plan.resume for plan in plans.values()}, cx.at(node.body[start])
    cx.emit(nodes.marker_statement(Kind.ENTRY, at))
    for index in range(start, max(resumes)):
        statement(cx.but(can_emit_statements=False), node.body[index])
        if index + 1 in resumes:
            cx.emit(nodes.marker_statement(Kind.RESUME, at, index + 1))
    return max(resumes)


def _only_some_calls(scope: Scope, plans: dict[int | None, entry.Plan], shows_signature: bool) -> str:
    """Which calls the folded entry takes, unless that is every call that fits the signature."""
    (args, kwargs), conditions = entry.packs(scope), []
    if args and None not in plans and not shows_signature:
        conditions.append(f"the length of `*{args.name}` is {' or '.join(map(str, plans))}")
    if kwargs and any(plan.reads_keywords for plan in plans.values()):
        conditions.append(f"`**{kwargs.name}` is empty")
    return f", but only when {' and '.join(conditions)}" if conditions else ""
