"""`slots`: a list or dict that is used only with constant keys becomes variables.

    count = [0]                     count_0 = 0
    count[0] += 1              ->   count_0 += 1

So do the `args` and `kwargs` of an inlined call, by the plan of its entry.
"""

import ast
from typing import Any

from cellopt.analysis import entry
from cellopt.analysis.captures import definition, is_bound, is_literal
from cellopt.analysis.scopes import Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Const, Cursor
from cellopt.rewrite.core.job import Binding, Local
from cellopt.rewrite.lower.expressions import SMALL_DISPLAY, operands
from cellopt.rewrite.lower.inliner import Bindings, hold, own_local
from cellopt.rewrite.packs.prologue import packs_to_build


class Box(Binding):
    def __init__(self, display: ast.List | ast.Dict, slots: dict[Any, Local]) -> None:
        self.display = display
        self.slots = slots

    def slot(self, key: Any) -> Local:
        return self.slots[key % len(self.slots) if isinstance(self.display, ast.List) else key]

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        cx.job.materialize(self.display, "a closure that is really made uses it")
        return nodes.abandoned(at)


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
    if not reason and job.calls.is_visible(variable, variable.scope):
        reason = "a string names it, and code that its owner calls may look it up"
    if not reason or variable.capturers:
        cx.decide(display, "box", "slots", not reason, reason or f"`{variable.name}` becomes variables")
    if reason:
        return None
    slots = {key: cx.temp(variable.name, steady=False) for key in keys}
    for local in slots.values():
        local.lasting = True
    return Box(display, slots)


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

    if plan is None:
        bindings = {}
        for variable, kind, key in zip(entry.packs(scope), (tuple, dict), (int, str), strict=True):
            if variable:
                pack = entry.Pack(kind, [entry.Argument(name) for name in given if isinstance(name, key)])
                bindings[variable] = hold(cx, variable, built(pack))
        _release(cx, given, set(), at)
        return bindings
    bindings, held = {}, set[int | str]()
    needed = packs_to_build(cx, scope, plan, originals=True)
    for variable, value in plan.values.items():
        is_assigned_later = variable.inner_stores or variable.store_ticks[-1:] > [plan.tick]
        if isinstance(value, entry.Pack) and variable not in needed and not is_assigned_later:
            bindings[variable] = Const(nodes.constant(None, at))
            held.update(item.key for item in value.items)
        elif is_assigned_later or variable.capturers:
            bindings[variable] = local = own_local(cx, variable)
            cx.store(local, built(value), at)
        else:
            bindings[variable] = hold(cx, variable, built(value), is_last_value=True)
            if isinstance(value, entry.Argument):
                held.add(value.key)
    _release(cx, given, held, at)
    return bindings


def _release(cx: Cursor, given: dict[int | str, ast.expr], held: set[int | str], at: Place) -> None:
    """An argument that has moved on must go when its new home lets it go."""
    moved = (cx.job.carriers.get(value) for key, value in given.items() if key not in held)
    if carriers := list(filter(None, moved)):
        cx.emit(cx.releases(carriers, at))
