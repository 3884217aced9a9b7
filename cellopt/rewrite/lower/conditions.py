"""Lowers expressions that branch. Statements from an operand that may be skipped go into a real branch."""

import ast
from collections.abc import Callable

from cellopt import versions
from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Absent, Const
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import copied, expr, is_clean, operands

Run = tuple[Cursor, list[ast.expr]]  # operands that follow one another with no statement between them


def _runs(cx: Cursor, parts: list[ast.expr], lower: Callable[[Cursor, ast.expr], ast.expr]) -> list[Run]:
    runs = [(cx, [lower(cx, parts[0])])]
    for part in parts[1:]:
        inner = cx.own_branch()
        value = lower(inner, part)
        # A comparison that has become a flag no longer hands its position on to the next operand.
        follows_flag = versions.POSITIONS_LEAK and cx.is_flag(runs[-1][1][-1])
        if inner.out or follows_flag:
            runs.append((inner, []))
        runs[-1][1].append(value)
    return runs


def boolean(cx: Cursor, node: ast.BoolOp) -> ast.expr:
    at = cx.at(node)
    is_nested = any(isinstance(part, ast.BoolOp | ast.IfExp) for part in node.values)
    if is_nested or type(cx.facts.parent[node]) is ast.BoolOp:
        # How often `__bool__` is called here is up to the compiler's jump threading.
        return ast.BoolOp(node.op, [expr(cx, node.values[0]), *copied(cx, node.values[1:])], **at)
    runs = _runs(cx, node.values, expr)
    if len(runs) == 1:
        return ast.BoolOp(node.op, runs[0][1], **at)
    result, current = cx.operand("value"), cx
    steps = [
        (inner if index == 0 else cx.branch(), value) for inner, values in runs for index, value in enumerate(values)
    ]
    for inner, value in steps:
        if inner is not cx:
            tested = result.read(cx, at)
            inner.out.insert(0, nodes.Release([result], at))
            current.emit(
                nodes.when(tested if type(node.op) is ast.And else nodes.negated(tested, at), inner.out, [], at)
            )
        inner.store(result, cx.opaque(value, at), at)
        if inner is not cx and inner.temps is not cx.temps:
            inner.release(at)
        current = inner
    return result.read(cx, at)


def _choose(cx: Cursor, node: ast.IfExp, condition: ast.expr, at: Place, places: list[Place] | None) -> ast.expr:
    """`places` are those of the truth tests of its two arms, if it is itself a condition."""
    arms = cx.own_branch(), cx.own_branch()
    values = [
        test(arm, part, places[index]) if places else expr(arm, part)
        for index, (arm, part) in enumerate(zip(arms, (node.body, node.orelse), strict=True))
    ]
    if not arms[0].out and not arms[1].out:
        return ast.IfExp(condition, *values, **cx.at(node))
    result = cx.flag() if places else cx.operand("value")
    for index, (arm, value) in enumerate(zip(arms, values, strict=True)):
        arm.store(result, nodes.truth(value, places[index]) if places else value, at)
        arm.release(at)
    cx.emit(nodes.when(condition, arms[0].out, arms[1].out, at))
    return result.read(cx, cx.at(node))


def conditional(cx: Cursor, node: ast.IfExp) -> ast.expr:
    at = cx.at(node)
    if (outcome := known(cx, node.test)) is not None:
        chosen = expr(cx, node.body if outcome else node.orelse)
        return chosen if cx.in_model else ast.IfExp(nodes.constant(True, at), chosen, nodes.constant(None, at), **at)
    condition = test(cx, node.test, at)
    is_threaded = isinstance(cx.facts.parent[node], ast.BoolOp | ast.IfExp) and ast.BoolOp in map(
        type, (node.body, node.orelse)
    )
    return _choose(cx.in_place() if is_threaded else cx, node, condition, at, None)


def comparison(cx: Cursor, node: ast.Compare, as_test: bool = False) -> ast.expr:
    at, start = cx.at(node), len(cx.temps)
    left, right = operands(cx, [node.left, node.comparators[0]])
    later = [cx.own_branch() for _ in node.comparators[1:]]
    values = [expr(inner, part) for inner, part in zip(later, node.comparators[1:], strict=True)]
    if not any(inner.out for inner in later):
        return ast.Compare(left, node.ops, [right, *values], **at)
    result, current = cx.flag() if as_test else cx.operand("value"), cx
    left, right = cx.spill(left), cx.spill(right)
    for index, operator in enumerate(node.ops):
        outcome: ast.expr = ast.Compare(left, [operator], [right], **at)
        if as_test and index < len(later):
            current.emit(
                nodes.when(outcome, later[index].out, [nodes.assign(result.name, nodes.constant(False, at), at)], at)
            )
        else:
            tested = current.store(result, nodes.truth(outcome, at) if as_test else outcome, at)
            current.out += [nodes.when(tested, inner.out, [], at) for inner in later[index : index + 1]]
        if index < len(later):
            current = later[index]
            left, right = right, current.spill(values[index]) if later[index + 1 :] else values[index]
    for inner in later:
        inner.release(at)
    for inner in later if not as_test else ():
        inner.out.insert(0, nodes.Release([result], at))
    return cx.end_call(result.read(cx, at), start, at)


def test(cx: Cursor, node: ast.expr, at: Place) -> ast.expr:
    """Lower a condition of the statement at `at`. Unlike a value, each of its operands is tested only once."""
    if is_clean(cx, node):
        return node
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return nodes.negated(test(cx, operand, at), cx.at(node))
        case ast.Compare(ops=[_, _, *_]):
            return comparison(cx, node, as_test=True)
        case ast.IfExp() if not cx.in_model:
            places = _places_of_tests(cx, [node.test, node.body], at)[1:]
            return _choose(cx, node, test(cx, node.test, at), at, places)
        case ast.BoolOp():
            return _boolean_test(cx, node, at)
    return expr(cx.but(tested=(node, at)) if isinstance(node, ast.Call | ast.Compare) else cx, node)


def _boolean_test(cx: Cursor, node: ast.BoolOp, at: Place) -> ast.expr:
    places = _places_of_tests(cx, node.values, at)
    upcoming = iter(places)
    runs = _runs(cx, node.values, lambda inner, part: test(inner, part, next(upcoming)))
    if len(runs) == 1:
        return ast.BoolOp(node.op, runs[0][1], **cx.at(node))
    passed, goes_on, count = cx.flag(), type(node.op) is ast.And, 0
    for (inner, values), following in zip(runs, [*runs[1:], None], strict=True):
        place, count = places[count], count + len(values)
        joined = ast.BoolOp(node.op, values, **cx.at(node)) if len(values) > 1 else values[0]
        if following:
            rest: list[ast.stmt] = following[0].out
            settled: list[ast.stmt] = [nodes.assign(passed.name, nodes.constant(not goes_on, at), at)]
            inner.emit(nodes.when(joined, rest if goes_on else settled, settled if goes_on else rest, place))
        else:
            inner.store(passed, nodes.truth(joined, place), place)
        if inner is not cx:
            inner.release(at)
    return passed.read(cx, at)


def _places_of_tests(cx: Cursor, parts: list[ast.expr], at: Place) -> list[Place]:
    places = [at]
    for part in parts:
        places.append(place_after(cx, part, places[-1]))
    return places


def place_after(cx: Cursor, condition: ast.expr, at: Place) -> Place:
    """The position that instructions get once `condition` has been compiled, where they have none of their own."""
    if not versions.POSITIONS_LEAK:
        return at
    match condition:
        case ast.Compare():
            return cx.at(condition)
        case ast.UnaryOp(ast.Not(), ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()])):
            return cx.at(condition)  # folded into one comparison
        case ast.UnaryOp(ast.Not(), operand):
            return place_after(cx, operand, at)
        case ast.BoolOp(_, parts):
            return _places_of_tests(cx, parts, at)[-1]
        case ast.IfExp(first, second, third):
            return _places_of_tests(cx, [first, second, third], at)[-1]
    return at


def known(cx: Cursor, node: ast.expr) -> bool | None:
    """The outcome of a test on an argument of an inlined call, if that is settled."""
    if not cx.activation.inlined:
        return None
    match node:
        case ast.Name() if cx.in_model and isinstance(binding := cx.binding(node), Const):
            return bool(ast.literal_eval(binding.value))
        case ast.Call(ast.Name("given"), [parameter]) if cx.in_model:
            return not isinstance(cx.binding(parameter), Absent)
        case ast.Compare(ast.Name() as subject, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            outcome = (argument := cx.binding(subject)) and argument.is_none
            return None if outcome is None else outcome == (type(operator) is ast.Is)
    return None
