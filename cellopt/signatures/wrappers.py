"""`signatures` for a pass-through wrapper: one variant for each arity, chosen and named when its `def` runs.

def wrapper(*args, **kwargs):               def wrapper(price, cost):
    return function(*args, **kwargs)   ->       return function(price, cost)
"""

import ast
import copy

from cellopt import limits
from cellopt.analysis.captures import capture_point, is_final
from cellopt.analysis.entry import packs
from cellopt.analysis.paths import always_calls
from cellopt.analysis.scopes import Scope
from cellopt.ir import nodes
from cellopt.ir.markers import RUNTIME


def _forwarding_calls(scope: Scope) -> list[ast.Call]:
    """The calls `target(..., *args, **kwargs)`, if the wrapper does nothing else with its arguments."""
    (args, kwargs), facts, written = packs(scope), scope.facts, scope.arguments
    if not args or written.defaults or written.kwonlyargs or scope.size > limits.REPEATED_NODES or scope.holds_class:
        return []
    if any(pack.reassigned or pack.pinned or pack.capturers for pack in (args, kwargs) if pack):
        return []
    calls = [facts.parent[facts.parent[load]] for load in args.loads]
    for load, call in zip(args.loads, calls, strict=True):
        if (
            not isinstance(call, ast.Call)
            or call.args[-1:] != [facts.parent[load]]
            or type(call.args[-1]) is not ast.Starred
        ):
            return []
        passed = [(keyword.arg, facts.variable.get(keyword.value)) for keyword in call.keywords]
        if passed != ([(None, kwargs)] if kwargs else []) or ast.Starred in map(type, call.args[:-1]):
            return []
    return calls if not kwargs or len(kwargs.loads) == len(calls) else []  # type: ignore[return-value]


def specialised(scope: Scope) -> ast.stmt | None:
    """A statement to replace the wrapper's `def`."""
    node = scope.node
    calls = _forwarding_calls(scope) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
    shapes = {(scope.facts.variable.get(call.func), len(call.args) - 1) for call in calls}
    if len(shapes) != 1 or not isinstance(node, ast.stmt):
        return None
    [(target, leading)] = shapes
    if not target or target.scope is not scope.parent or target.pinned:
        return None
    # A wrapper that can return without calling its target, as a cache can, takes calls that the target would not.
    if not is_final(target, capture_point(target, scope)) or not always_calls(scope, calls):
        return None
    at, written = nodes.place_of(node), scope.arguments
    unpacked = [pack.name for pack in packs(scope) if pack]
    # A parameter must not get the name of another slot, or the two would be merged.
    slots = {name for inner in scope.descendants() for name in inner.variables} | {each.name for each in scope.free}
    reserved = nodes.constant(tuple(sorted(slots.difference(unpacked))), at)

    def helper(name: str) -> ast.expr:
        return nodes.attribute(nodes.name(RUNTIME, at), name, at)

    facts: list[ast.expr] = [nodes.name(target.name, at), nodes.constant(leading, at)]
    naming = nodes.call(helper("named_like"), [*facts, nodes.constant(len(written.posonlyargs + written.args), at)], at)
    cases = [
        ast.match_case(ast.MatchValue(nodes.constant(arity, at), **at), None, [_variant(node, calls, arity, naming)])
        for arity in range(limits.WRAPPER_ARGUMENTS + 1)
    ]
    general = ast.match_case(ast.MatchAs(**at), None, [node])
    choice = ast.Match(nodes.call(helper("arity"), [*facts, reserved], at), [*cases, general], **at)
    shipped = ast.ExceptHandler(None, None, [copy.deepcopy(node)], **at)  # to a process that has no cellopt
    return ast.Try([ast.Expr(helper("arity"), **at)], [shipped], [choice], [], **at)


def _variant(node: ast.stmt, calls: list[ast.Call], arity: int, naming: ast.expr) -> ast.stmt:
    variant, calls, naming = copy.deepcopy((node, calls, naming))
    assert isinstance(variant, ast.FunctionDef | ast.AsyncFunctionDef)
    at, names = nodes.place_of(variant), [f"<argument {index}>" for index in range(arity)]
    variant.args.args += [ast.arg(name, **at) for name in names]
    variant.args.vararg = variant.args.kwarg = None
    for call in calls:
        call.args[-1:] = [nodes.name(name, nodes.place_of(call)) for name in names]
        call.keywords = []
    variant.decorator_list.append(naming)
    return variant
