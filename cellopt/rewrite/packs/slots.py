"""`slots`: a list or dict that is used only with constant keys becomes variables.

    count = [0]                     count_0 = 0
    count[0] += 1              ->   count_0 += 1

So do the `args` and `kwargs` of an inlined call, by the plan of its entry.
"""

import ast
from collections.abc import Mapping
from typing import Any

from cellopt.analysis import entry
from cellopt.analysis.captures import definition, is_bound, is_literal
from cellopt.analysis.scopes import Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Binding, Const, Display, Literal, Local, Shown
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import SMALL_DISPLAY, operands
from cellopt.rewrite.lower.inliner import Bindings, held, hold, own_local


class Box(Binding):
    def __init__(self, display: ast.List | ast.Dict, slots: dict[Any, Local]) -> None:
        self.display = display
        self.slots = slots

    def slot(self, key: Any) -> Local:
        return self.slots[key % len(self.slots) if isinstance(self.display, ast.List) else key]

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        cx.job.materialize(self.display, "a closure that is really made uses it")
        return nodes.abandoned(at)

    def shown(self) -> Shown:
        return _display(list if isinstance(self.display, ast.List) else dict, self.slots)

    def share_with_traceback(self, cx: Cursor) -> None:
        cx.job.materialize(self.display, "the traceback of an error that is caught would not show what changes later")


class UnbuiltPack(Const):
    """The `args` or `kwargs` of an inlined call, which no code after the entry uses."""

    def __init__(self, display: Display, at: Place) -> None:
        super().__init__(nodes.constant(None, at))
        self.display = display

    def shown(self) -> Shown:
        return self.display


def _display(kind: type, items: Mapping[Any, Shown]) -> Display:
    pairs = [part for key, item in items.items() for part in (Literal(key), item)]
    return Display(kind, pairs if kind is dict else [*items.values()])


def _key(node: ast.expr | None) -> Any:
    value = ast.literal_eval(node) if node and is_literal(node) else None
    return value if type(value) in (int, str) else None


def box(cx: Cursor, variable: Variable) -> Box | None:
    display, job = definition(variable), cx.job
    if not isinstance(display, ast.List | ast.Dict) or not job.enabled("slots") or not variable.loads:
        return None
    is_list = isinstance(display, ast.List)
    keys = [*range(len(display.elts))] if isinstance(display, ast.List) else [_key(key) for key in display.keys]
    if not 0 < len(keys) <= SMALL_DISPLAY or None in keys or len(set(keys)) < len(keys):
        return None
    if isinstance(display, ast.List) and any(isinstance(item, ast.Starred) for item in display.elts):
        return None
    allowed = {*keys, *(range(-len(keys), 0) if is_list else ())}
    reason = job.constraints.materialized.get(display) or next(
        filter(None, (_misuse(load, variable, allowed) for load in variable.loads)), ""
    )
    if not reason and (needed := job.exposure.needed_at(variable)):
        reason = f"the call on line {needed[0].lineno} leads to code that may look it up in the frame"
    if not reason and variable.scope.may_keep_errors:
        reason = "its function may keep an error that it catches, whose traceback would not show it"
    if not reason or variable.capturers:
        cx.decide(display, "box", "slots", not reason, reason or f"`{variable.name}` becomes variables")
    if reason:
        return None
    hints = {key: f"{variable.name}_{key}" if len(keys) > 1 and str(key).isalnum() else variable.name for key in keys}
    return Box(display, {key: cx.kept_temp(hint, steady=False) for key, hint in hints.items()})


def _misuse(load: ast.Name, variable: Variable, allowed: set[Any]) -> str:
    facts = variable.scope.facts
    use, user = facts.parent[load], facts.user[load]
    if not isinstance(use, ast.Subscript) or use.value is not load or _key(use.slice) not in allowed:
        return f"on line {load.lineno} it is used other than with one of its own constant keys"
    if isinstance(use.ctx, ast.Del) or user.is_comprehension and isinstance(use.ctx, ast.Store):
        return f"on line {load.lineno} an item is deleted, or is a comprehension's target"
    while not user.has_frame and user is not variable.scope and user.parent:
        user = user.parent
    return f"it may be unbound on line {load.lineno}" if user is variable.scope and not is_bound(load, variable) else ""


def fill(cx: Cursor, node: ast.Assign | ast.AnnAssign) -> bool:
    found = cx.binding(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    if isinstance(found, Box) and node.value:
        at, display = cx.at(node), found.display
        values = operands(cx, display.elts if isinstance(display, ast.List) else display.values)
        targets: list[ast.expr] = [local.target(at) for local in found.slots.values()]
        if len(values) > 1:
            targets, values = [ast.Tuple(targets, nodes.STORE, **at)], [ast.Tuple(values, nodes.LOAD, **at)]
        cx.emit(ast.Assign(targets, values[0], **at))
    return isinstance(found, Box)


def subscript(cx: Cursor, node: ast.Subscript) -> ast.expr | None:
    found = cx.binding(node.value)
    return ast.Name(found.slot(_key(node.slice)).name, node.ctx, **cx.at(node)) if isinstance(found, Box) else None


def packs_to_build(scope: Scope, plan: entry.Plan) -> list[Variable]:
    """The variables of an inlined call whose tuple, list or dict has to exist after the entry."""
    args = entry.packs(scope)[0]
    loses_arguments = bool(args and (args.deleted or args.reassigned))  # then only the other packs keep them alive

    def keeps_items_alive(variable: Variable) -> bool:
        return variable.store_ticks[-1:] > [plan.tick] or loses_arguments and variable is not args

    return [
        variable
        for variable, value in plan.values.items()
        if isinstance(value, entry.Pack) and (variable in plan.needed or value.items and keeps_items_alive(variable))
    ]


def bind_packs(
    cx: Cursor, scope: Scope, plan: entry.Plan | None, given: dict[int | str, ast.expr], at: Place
) -> Bindings:
    """The variables of an inlined function once its entry has run. `given` holds its extra arguments."""

    def built(value: entry.Value) -> ast.expr:
        if isinstance(value, entry.Literal):
            return nodes.constant(value.value, at)
        if isinstance(value, entry.Argument):
            return given[value.key]
        items = [given[item.key] for item in value.items]
        if value.kind is dict:
            return ast.Dict([nodes.constant(item.key, at) for item in value.items], items, **at)
        return (ast.List if value.kind is list else ast.Tuple)(items, nodes.LOAD, **at)

    def shown(argument: ast.expr) -> Shown:
        return held(cx.job.atoms.get(argument) or Const(argument)).shown() or Literal(None)

    if plan is None:
        bindings = {}
        for variable, kind, key in zip(entry.packs(scope), (tuple, dict), (int, str), strict=True):
            if variable:
                pack = entry.Pack(kind, [entry.Argument(name) for name in given if isinstance(name, key)])
                bindings[variable] = hold(cx, variable, built(pack))
        _release(cx, given, set(), at)
        return bindings
    bindings, kept = {}, set[int | str]()
    needed = packs_to_build(scope, plan)
    for variable, value in plan.values.items():
        is_assigned_later = variable.inner_stores or variable.store_ticks[-1:] > [plan.tick]
        if isinstance(value, entry.Pack) and variable not in needed and not is_assigned_later:
            items = {item.key: shown(given[item.key]) for item in value.items}
            bindings[variable] = UnbuiltPack(_display(value.kind, items), at)
            kept.update(items)
        elif is_assigned_later or variable.capturers:
            bindings[variable] = local = own_local(cx, variable)
            cx.store(local, built(value), at)
        else:
            bindings[variable] = hold(cx, variable, built(value), is_last_value=True)
            if isinstance(value, entry.Argument):
                kept.add(value.key)
    _release(cx, given, kept, at)
    return bindings


def _release(cx: Cursor, given: dict[int | str, ast.expr], kept: set[int | str], at: Place) -> None:
    """An argument that has moved on must go when its new home lets it go."""
    moved = (cx.job.carriers.get(value) for key, value in given.items() if key not in kept)
    cx.release(at, filter(None, moved))
