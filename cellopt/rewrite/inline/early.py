"""Evaluates operands ahead of a guard on a callee's code, since evaluating them could patch that callee."""

import ast
from collections.abc import Sequence

from cellopt.analysis import arguments
from cellopt.ir import nodes
from cellopt.rewrite.closures.local_functions import is_inert
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline.parameters import Unmade, carried
from cellopt.rewrite.lower.calls import is_open_coded
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.method_lookup import MethodLookup
from cellopt.rewrite.lower.streams import Operand, Stream


def runs_no_code(cx: Cursor, operand: Operand) -> bool:
    return isinstance(operand, ast.expr) and (isinstance(operand, ast.Name) or is_inert(cx, operand))


def is_simple(operand: Operand) -> bool:
    """Evaluating it cannot patch a builtin, so a later callee may be checked before it."""
    node = operand.callee if isinstance(operand, MethodLookup) else operand
    return isinstance(node.value if isinstance(node, ast.Attribute) else node, ast.Name | ast.Lambda | ast.Constant)


def operands_of(cx: Cursor, call: ast.Call, unmade: Unmade, lookup: MethodLookup | None = None) -> list[Operand]:
    """What is evaluated for `call`, in order. A local callee needs no evaluating."""
    is_global = isinstance(call.func, ast.Name) and call.func not in cx.facts.variable
    found: list[Operand] = [lookup] if lookup else [call.func] if is_global else []
    for node in arguments.operands(call):
        stand_in = unmade.get(node)
        found += stand_in.operands(cx) if isinstance(stand_in, Stream) else [] if stand_in else [node]
    return found


def _due(cx: Cursor, operands: Sequence[Operand]) -> list[Operand]:
    due = list(operands)
    while due and runs_no_code(cx, due[-1]):
        due.pop()
    return due


def evaluate(cx: Cursor, operands: Sequence[Operand]) -> Cursor:
    """Evaluate them, up to the last that may run code. The cursor has their values."""
    if not (due := _due(cx, operands)):
        return cx
    values = dict(cx.substitutes)
    for operand in due:
        if isinstance(operand, MethodLookup):
            receiver = values[operand.callee.value] = carried(cx, operand.callee.value, "receiver")
            values[operand.callee] = operand.evaluate(cx, receiver)
        elif isinstance(operand, ast.Name) and getattr(cx.facts.parent[operand], "func", None) is operand:
            values[operand] = cx.spill(expr(cx, operand), operand.id)
        elif not is_inert(cx, operand):
            values[operand] = carried(cx, operand, "argument")
    return cx.but(substitutes=values)


def guards_of(cx: Cursor, stream: Stream) -> tuple[Cursor, list[ast.expr]]:
    """The guards of `stream`, and the cursor with which to open it or else to make it as written."""
    cx = evaluate(cx, stream.operands(cx)) if stream.checks_code else cx
    return cx, stream.guards(cx)


def guards_of_consumer(
    cx: Cursor, call: ast.Call, unmade: Unmade, tests: list[ast.expr]
) -> tuple[Cursor, list[ast.expr]]:
    """The same for the stream among the operands of a builtin, whose own guards are `tests`."""
    [(items, stream)] = [(node, each) for node, each in unmade.items() if isinstance(each, Stream)]
    due = _due(cx, stream.operands(cx)) if stream.checks_code else []
    if due:
        written = arguments.operands(call)
        earlier = [node for node in written[: written.index(items)] if node not in unmade]
        # The builtin is fetched first, and its operands may patch it.
        if tests and isinstance(call.func, ast.Name) and not all(map(is_simple, due)):
            at = cx.at(call)
            tests = [cx.store(cx.flag(), nodes.truth(nodes.every(tests, at), at), at)]
            if not is_open_coded(call):  # with its callee saved, the compiler would give its loop another position
                earlier.insert(0, call.func)
        cx = evaluate(cx, [*earlier, *due])
    return cx, tests + stream.guards(cx)
