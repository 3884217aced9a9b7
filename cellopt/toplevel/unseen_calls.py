"""Keeps the slots of top-level code empty whenever an unseen call runs.

A callee that reads `f_locals` there expects the module's globals. With a slot bound it would get a copy of them, or
only the slots, or on 3.11 leave the slot's name among them for good. From 3.13 it cannot see an inlined variable.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import CodeType
from typing import Any

from cellopt.analysis.arguments import operands
from cellopt.analysis.calls import Calls
from cellopt.analysis.scopes import Scope
from cellopt.emit.instructions import Instruction, decode, successors
from cellopt.limits import Declined
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.rules import Rules
from cellopt.rewrite.passes import rules_without

LOUD = "at the top level nothing is inlined around a call that may look at the frame"
LOUD_GENERATOR = f"{LOUD}; move the statement into a function"  # a lambda may stay as it is there too
LOOPS = (ast.For, ast.Compare, ast.Starred, ast.ListComp, ast.SetComp, ast.DictComp)
Rule = Callable[[Cursor, Any], Any]


@cache
def top_level_rules(disabled: frozenset[str]) -> Rules:
    """The usual rules, for nodes that make no unseen call. What the other nodes hold is still offered to them."""

    def restricted(table: Mapping[type, Sequence[Rule]]) -> dict[type, list[Rule]]:
        return {kind: [_only_if_quiet(rule) for rule in rules] for kind, rules in table.items()}

    usual = rules_without(disabled)
    return usual._replace(expressions=restricted(usual.expressions), statements=restricted(usual.statements))


def _only_if_quiet(rule: Rule) -> Rule:
    def restricted(cx: Cursor, node: ast.AST) -> Any:
        if cx.scope is not cx.job.root.scope or cx.job.exposure.is_quiet(node, cx.scope):
            return rule(cx, node)
        parts = operands(node) if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        is_consumer = cx.job.calls.target(node.func, cx.scope) if isinstance(node, ast.Call) else type(node) in LOOPS
        if is_consumer:
            for part in node, *parts:
                cx.job.reasons[part] = LOUD_GENERATOR if isinstance(part, ast.GeneratorExp) else LOUD
        return None

    return restricted


def check_slots_are_empty(code: CodeType, scope: Scope, calls: Calls) -> None:
    """Raises `Declined`. In `(a, unseen(), any(...))`, say, `a` has to wait in a slot until the loop is done."""
    unseen = {
        (call.end_lineno, call.end_col_offset)
        for inner in scope.sharing_its_frame()
        for call in inner.calls
        if not calls.is_seen(call, inner)
    }
    names = dict.fromkeys(code.co_varnames + code.co_cellvars)
    temporaries = sum(1 << slot for slot, name in enumerate(names) if not name.isidentifier())
    for step, bound in _bound_slots(decode(code)).items() if unseen and temporaries else ():
        if bound & temporaries and step.name.startswith("CALL") and step.position[1::2] in unseen:
            raise Declined(f"the call on line {step.position[0]} may look at the frame while it holds a temporary")


def _bound_slots(steps: list[Instruction]) -> dict[Instruction, int]:
    """The slots that may be bound before each instruction, with one bit for each."""
    index_of = {step: index for index, step in enumerate(steps)}
    before, pending = {steps[0]: 0}, [steps[0]]
    while pending:
        step = pending.pop()
        index, bound = index_of[step], before[step]
        edges = [(step.handler.target, bound)] if step.handler else []
        stores_null = step.name == "STORE_FAST" and steps[index - 1].name == "PUSH_NULL"
        if stores_null or step.name in ("DELETE_FAST", "LOAD_FAST_AND_CLEAR"):
            bound &= ~(1 << step.argument)
        elif step.name in ("STORE_FAST", "MAKE_CELL"):
            bound |= 1 << step.argument
        following = steps[index + 1] if index + 1 < len(steps) else None
        for target, slots in edges + [(target, bound) for target, _ in successors(step, following)]:
            if target not in before or slots & ~before[target]:
                before[target] = before.get(target, 0) | slots
                pending.append(target)
    return before
