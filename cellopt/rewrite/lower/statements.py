"""Lowers statements, and releases each one's temporaries when CPython would have released their values."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from cellopt.analysis.handlers import dropped_types, swallows
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.ir.nodes import Exit, Label, Labelled, Place
from cellopt.rewrite.core.bindings import Loop, Region
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.destination import DELIVERED
from cellopt.rewrite.lower.conditions import known, place_after, test
from cellopt.rewrite.lower.expressions import copied, expr, is_clean, operands, stored_name


def suite(cx: Cursor, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    for node in statements:
        statement(cx, node)
    return cx.out


def statement(outer: Cursor, node: ast.stmt) -> None:
    if is_clean(outer, node) and node not in outer.facts.jumping:
        outer.emit(node)
        return
    outer.arrive(node)
    earlier_loops = len(outer.unit.loops)
    cx = outer if outer.in_model else outer.but(temps=[])  # a builtin's caller releases for it
    for variable in cx.job.needed_before.get(node, ()):
        cx.lookup(variable).read(cx, cx.at(node))
    if not any(rule(cx, node) for rule in cx.job.rules.statements.get(type(node), ())):
        LOWERINGS.get(type(node), _simple)(cx, node)
    if not outer.in_model:
        if cx.activation.on_item and node in cx.facts.suspending:  # its consumer may never let it end
            cx.activation.temps += cx.temps
        if not isinstance(node, HEADED):
            cx.release(cx.at(node))
        if not isinstance(node, ast.Return | ast.Raise):
            # The functions that its loops have checked may be deleted next.
            cx.release(cx.at(node), [each for loop in cx.unit.loops[earlier_loops:] for each in loop.checked.values()])
        del cx.unit.loops[earlier_loops:]


def after_header(cx: Cursor, at: Place) -> Cursor:
    """A branch of a compound statement, by which its header's temporaries are gone."""
    inner = cx.branch()
    if not cx.in_model:
        inner.release(at)
    return inner


def in_region(cx: Cursor, at: Place) -> Cursor:
    """A cursor for one suite of a `try` or `with` statement."""
    region = Region(at, cx.region.may_keep_errors)
    return cx.but(out=[region.marker], region=region, handled=True)


def under_handler(cx: Cursor, at: Place, may_keep_errors: bool = True) -> Cursor:
    """The same for a suite whose errors that very statement handles."""
    inner = in_region(cx, at)
    inner.region.may_keep_errors |= may_keep_errors
    if cx.frame:
        inner.region.used().caught_in = cx.frame
    return inner


def _simple(cx: Cursor, node: ast.stmt) -> None:
    cx.emit(copied(cx, node) if node._fields else type(node)(**cx.at(node)))


def _kept(cx: Cursor, node: ast.stmt) -> None:
    cx.emit(node)


def _expression(cx: Cursor, node: ast.Expr) -> None:
    value = expr(cx, node.value)
    if not cx.is_atom(value):
        cx.emit(ast.Expr(value, **cx.at(node)))


def _assign(cx: Cursor, node: ast.Assign) -> None:
    value = expr(cx, node.value)
    if value is not DELIVERED:
        is_computed = len(node.targets) == 1 and isinstance(node.targets[0], ast.Subscript | ast.Attribute)
        value, *targets = operands(cx, node.targets, [value]) if is_computed else [value, *copied(cx, node.targets)]
        cx.emit(ast.Assign(targets, value, **cx.at(node)))


def _annotated(cx: Cursor, node: ast.AnnAssign) -> None:
    if cx.activation.inlined and not node.value and isinstance(node.target, ast.Name):
        return
    value = node.value and expr(cx, node.value)
    target = copied(cx, node.target)
    if not cx.activation.inlined and isinstance(target, type(node.target)):
        cx.emit(ast.AnnAssign(target, node.annotation, value, node.simple, **cx.at(node)))
    elif value:
        cx.emit(ast.Assign([target], value, **cx.at(node)))
    elif not isinstance(target, ast.Name):
        cx.emit(ast.AnnAssign(target, nodes.constant(None, cx.at(node)), None, 0, **cx.at(node)))


def _augmented(cx: Cursor, node: ast.AugAssign) -> None:
    at, later = cx.at(node), cx.branch()
    target: Any = expr(cx, node.target)
    value = expr(later, node.value)
    variable = cx.facts.variable.get(node.target)
    if not later.out or variable and variable.steady and variable.scope is cx.scope and cx.is_bound(variable):
        cx.out += later.out
        cx.emit(ast.AugAssign(target, node.op, value, **at))
        return
    for field in ("value", "slice"):
        if hasattr(target, field):
            target = nodes.rebuilt(target, None, **{field: cx.spill(getattr(target, field))})
    total = cx.operand("total", steady=False)
    cx.store(total, nodes.rebuilt(target, None, ctx=nodes.LOAD), at)
    cx.out += later.out
    cx.emit(ast.AugAssign(ast.Name(total.name, nodes.STORE, **at), node.op, value, **at))
    cx.emit(ast.Assign([target], total.read(cx, at), **at))


def _return(cx: Cursor, node: ast.Return) -> None:
    leave(cx, expr(cx, node.value) if node.value else nodes.constant(None, cx.at(node)), cx.at(node), bool(node.value))


def leave(cx: Cursor, value: ast.expr, at: Place, has_value: bool = True) -> None:
    activation = cx.activation
    if not activation.inlined:
        if cx.frame_may_outlive and cx.temps and has_value:  # more code may run before the frame goes
            value = nodes.marker(value, Kind.THEN_RELEASE, at, list(cx.temps))
        cx.emit(ast.Return(value if has_value else None, **at))
        return
    if activation.destination and value is not DELIVERED:
        activation.destination.deliver(cx, value, at)
    if activation.destination and activation.destination.returns:
        return  # the whole function has returned
    if cx.temps is not activation.temps:
        cx.release(at)
    cx.emit(Exit(activation.end, at))


def _raise(cx: Cursor, node: ast.Raise) -> None:
    values = operands(cx, [part for part in (node.exc, node.cause) if part])
    cx.emit(ast.Raise(*values, **cx.at(node)))


def _assert(cx: Cursor, node: ast.Assert) -> None:
    at, inner = cx.at(node), cx.branch()
    condition, failed_at = test(inner, node.test, at), at
    if inner.out:  # a failure takes its position from the test as written
        condition = inner.store(cx.flag(), nodes.truth(condition, at), cx.at(node.test))
        failed_at = place_after(cx, node.test, at)
    checked = ast.Assert(condition, copied(cx, node.msg), **failed_at)
    cx.emit(nodes.when(nodes.name("__debug__", at), [*inner.out, checked], [], at) if inner.out else checked)


def _jump(cx: Cursor, node: ast.Break | ast.Continue) -> None:
    assert cx.jumps
    cx.emit(Exit(cx.jumps[isinstance(node, ast.Continue)], cx.at(node)))


def _if(cx: Cursor, node: ast.If) -> None:
    at = cx.at(node)
    if (outcome := known(cx, node.test)) is not None:
        suite(cx, node.body if outcome else node.orelse)
        return
    condition = test(cx, node.test, at)
    taken, other = after_header(cx, at), after_header(cx, at)
    cx.emit(nodes.when(condition, suite(taken, node.body), suite(other, node.orelse), at))


def loop_body(cx: Cursor, statements: list[ast.stmt], end: Label, at: Place) -> None:
    again = Label()
    cx.emit(Labelled(again, suite(cx.but(out=[], jumps=(end, again)), statements), at))


def in_loop(cx: Cursor) -> Cursor:
    """A cursor for the inside of a loop that is emitted next."""
    loop = Loop(cx)
    cx.unit.loops.append(loop)
    cx.emit(loop.before)
    return cx.but(out=[], loops=(*cx.loops, loop))


def _while(cx: Cursor, node: ast.While) -> None:
    at, end, header = cx.at(node), Label(), in_loop(cx).but(temps=[])
    header.arrive(node.test)
    condition = test(header, node.test, at)
    body, orelse = after_header(header, at), after_header(cx.but(temps=header.temps), at)
    loop_body(body, node.body, end, at)
    suite(orelse, node.orelse)
    if not header.out:
        cx.emit(Labelled(end, [ast.While(condition, body.out, orelse.out, **at)], at))
        return
    done = Label()
    steps = [*header.out, nodes.when(condition, body.out, [Exit(done, at)], at)]
    cx.emit(
        Labelled(end, [Labelled(done, [ast.While(nodes.constant(True, at), steps, [], **at)], at), *orelse.out], at)
    )


def _for(cx: Cursor, node: ast.For | ast.AsyncFor) -> None:
    plain_loop(cx, node, expr(cx, node.iter))


def plain_loop(cx: Cursor, node: ast.For | ast.AsyncFor, items: ast.expr) -> None:
    at, end = cx.at(node), Label()
    if cx.temps and not cx.in_model:
        items = nodes.marker(items, Kind.THEN_RELEASE, nodes.place_of(items), list(cx.temps))
        cx.temps.clear()
    body, orelse = in_loop(cx), cx.branch()
    target = copied(cx, node.target)
    loop_body(body, node.body, end, at)
    cx.emit(Labelled(end, [type(node)(target, items, body.out, suite(orelse, node.orelse), **at)], at))


def _with(cx: Cursor, node: ast.With | ast.AsyncWith) -> None:
    at = cx.at(node)

    def manage(outer: Cursor, items: list[ast.withitem]) -> None:
        manager = expr(outer, items[0].context_expr)
        entered = ast.withitem(manager, copied(outer, items[0].optional_vars))
        inner = under_handler(outer, at)
        inner.release(at)
        if items[1:]:
            manage(inner.in_place(), items[1:])
        else:
            suite(inner.but(can_emit_statements=cx.can_emit_statements), node.body)
        outer.emit(type(node)([entered], inner.out, **at))

    manage(cx, node.items)


def _clause(cx: Cursor, node: ast.expr | None) -> ast.expr | None:
    """The type of a handler or the guard of a case, which the block written before it does not lead to."""
    if node:
        cx.arrive(node)
    return copied(cx, node)


def _try(cx: Cursor, node: ast.Try | ast.TryStar) -> None:
    at = cx.at(node)
    if not node.finalbody:
        _catch(cx, node, at)
        return
    body = under_handler(cx, at)
    if node.handlers:
        _catch(body, node, at)
    else:
        suite(body, node.body)
    final, (*first, last) = in_region(cx, at), node.finalbody
    suite(final, first)
    # A frame that an error leaves stands at the last line that ran here. Among several, a rewrite could change that.
    statement(final if last.end_lineno == last.lineno else final.but(may_rewrite=False), last)
    cx.emit(ast.Try(body.out, [], [], final.out, **at))


def _catch(cx: Cursor, node: ast.Try | ast.TryStar, at: Place) -> None:
    is_swallowed = not cx.in_model and not node.finalbody and swallows(node, cx.facts)
    body = under_handler(cx, at, may_keep_errors=not (is_swallowed or cx.in_model))
    body.region.dropped = dropped_types(node, cx.facts) if is_swallowed else ()
    suite(body.but(expects_errors=not is_swallowed), node.body)
    orelse = suite(in_region(cx, at), node.orelse) if node.orelse else []
    handlers = [
        ast.ExceptHandler(
            _clause(cx, handler.type),
            handler.name and stored_name(cx, handler, handler.name),
            suite((under_handler if handler.name else in_region)(cx, at), handler.body),  # an error unbinds the name
            **cx.at(handler),
        )
        for handler in node.handlers
    ]
    cx.emit(type(node)(body.out, handlers, orelse, [], **at))


def _match(cx: Cursor, node: ast.Match) -> None:
    subject, at = expr(cx, node.subject), cx.at(node)
    cases = [
        ast.match_case(copied(cx, case.pattern), _clause(cx, case.guard), suite(after_header(cx, at), case.body))
        for case in node.cases
    ]
    cx.emit(ast.Match(subject, cases, **cx.at(node)))


HEADED = (ast.If, ast.With, ast.AsyncWith, ast.Return, ast.Raise)
LOWERINGS: dict[type, Callable[[Cursor, Any], None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Break: _jump,
    ast.Continue: _jump,
    ast.If: _if,
    ast.While: _while,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.Match: _match,
    ast.Global: lambda cx, node: None,  # declared again at the top
    ast.Nonlocal: lambda cx, node: None,
    ast.ClassDef: _kept,
    ast.FunctionDef: _kept,  # a generic one; the others have a rule
    ast.AsyncFunctionDef: _kept,
    getattr(ast, "TypeAlias", ast.ClassDef): _kept,
}
