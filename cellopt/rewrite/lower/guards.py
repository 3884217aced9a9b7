"""Run-time checks that a callee is the expected one, and the plain code that runs when it is not."""

import ast
from collections.abc import Callable

from cellopt.ir import nodes
from cellopt.ir.markers import CHECKED, Kind
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import Destination
from cellopt.rewrite.lower.expressions import expr
from cellopt.runtime.known import KNOWN, Known

Fast = Callable[[Cursor, Destination], None]  # emits what runs when guards hold
UNCHECKED = "<no function>"  # no program has this very object, as it might have None


def known_callable(cx: Cursor, callee: ast.expr) -> Known | None:
    """What `callee` is expected to be, judged by its name."""
    return None if cx.in_model else KNOWN.get(cx.job.calls.origin(callee, cx.scope))


def is_original(value: ast.expr, name: str, at: Place) -> ast.expr:
    return nodes.same(nodes.runtime(name, at, is_probe=True), value, at)


def is_builtin(cx: Cursor, callee: ast.expr, name: str) -> ast.expr:
    return is_original(expr(cx, callee), name, cx.at(callee))


def has_runtime(at: Place) -> ast.expr:
    return is_original(nodes.constant(True, at), "is_on", at)


def has_type(value: ast.expr, name: str, at: Place) -> ast.expr:
    return nodes.same(nodes.call(nodes.runtime("type", at, is_probe=True), [value], at), nodes.runtime(name, at), at)


def has_code(function: ast.expr, expected: object, at: Place) -> ast.expr:
    return nodes.same(nodes.attribute(function, "__code__", at), nodes.marker(None, Kind.CODE, at, expected), at)


def quiet_loops(cx: Cursor) -> int:
    """How many of the loops around `cx` share one check of a function's code."""
    index = _quiet_loop_index(cx)
    return 0 if index is None else len(cx.loops) - index


def _quiet_loop_index(cx: Cursor) -> int | None:
    if cx.job.module.mentions_code_attribute:
        return None
    exposure, scope = cx.job.exposure, cx.unit.scope
    return next((at for at, loop in enumerate(cx.loops) if loop.node and exposure.is_quiet(loop.node, scope)), None)


def once_in_loop(cx: Cursor, function: ast.expr, key: object, tests: list[ast.expr], at: Place) -> list[ast.expr]:
    """`tests` of a function's code. A loop that makes no unseen call runs them once, and then compares identities."""
    if (index := _quiet_loop_index(cx)) is None:
        return tests
    loop = cx.loops[index]
    if key not in loop.checked:
        loop.checked[key] = loop.outside.kept_temp(CHECKED, steady=False)
        loop.outside.but(out=loop.before.body).store(loop.checked[key], nodes.constant(UNCHECKED, at), at)
    checked = loop.checked[key]
    # This is always true, and quicker than asking for the truth of a function.
    remember = ast.Compare(
        ast.NamedExpr(checked.target(at), function, **at), [ast.IsNot()], [nodes.constant(None, at)], **at
    )
    first_time = nodes.every([*tests, remember], at)
    return [ast.BoolOp(ast.Or(), [nodes.same(function, checked.read(cx, at), at), first_time], **at)]


def fallback(cx: Cursor) -> Cursor:
    return cx.but(out=[], temps=[], may_rewrite=False, is_fallback=True, substitutes=_handed_over(cx))


def choice(tests: list[ast.expr], hit: list[ast.stmt], miss: list[ast.stmt], at: Place) -> list[ast.stmt]:
    """`hit` if all guards hold, or else `miss`."""
    return [nodes.when(nodes.every(tests, at), hit, miss, at)] if tests else hit


def guarded(
    cx: Cursor,
    node: ast.expr,
    guards: list[ast.expr],
    fast: Fast,
    is_last_step: bool = True,
    is_bool: bool = False,
) -> ast.expr:
    """The value of `node`: from `fast` if the guards all hold, or else as written."""
    destination, at = Destination(cx, node, is_last_step, is_bool), cx.at(node)
    hit = cx.own_branch()
    fast(hit, destination)
    if destination.local in hit.temps:
        hit.temps.remove(destination.local)
        cx.temps.append(destination.local)
    hit.release(at)
    miss = fallback(cx)
    if guards:
        destination.deliver(miss, expr(miss, node), at)
    miss.release(at)
    return destination.result(choice(guards, hit.out, miss.out, at))


def _handed_over(cx: Cursor) -> dict[ast.AST, ast.expr]:
    """A real callee may let go of an argument early, so the temporary that carried it here must let go too."""
    carried = {node: value for node, value in cx.substitutes.items() if value in cx.job.carriers}
    return cx.substitutes | {
        node: nodes.marker(value, Kind.THEN_RELEASE, nodes.place_of(value), [cx.job.carriers[value]])
        for node, value in carried.items()
    }
