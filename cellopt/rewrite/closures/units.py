"""Builds the body of a function that gets a code object."""

import ast
from collections.abc import Callable

from cellopt.analysis.keywords import spreads
from cellopt.analysis.scopes import has_docstring
from cellopt.ir import jumps, nodes
from cellopt.rewrite.core.bindings import Activation, Local, Unit
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.finishing import real_statements
from cellopt.rewrite.lower.inliner import bind_variables, close
from cellopt.rewrite.lower.statements import suite
from cellopt.rewrite.packs import prologue


def inside(cx: Cursor, unit: Unit, outer: Activation, keeps_bytecode: bool = False) -> Cursor:
    """A cursor in `unit`, which is made at `cx`."""
    inner = Cursor(cx.job, unit, Activation(unit.scope, outer), cx.tag)
    inner.keeps_bytecode = keeps_bytecode or cx.keeps_bytecode
    inner.may_rewrite, inner.is_fallback = cx.may_rewrite and not inner.keeps_bytecode, cx.is_fallback
    inner.can_emit_statements = not inner.keeps_bytecode
    return inner


def as_written(cx: Cursor, start: int = 0) -> None:
    """Emit the body of a lambda, or of a `def` from its statement number `start`."""
    if isinstance(cx.scope.node, ast.Lambda):
        body = cx.scope.node.body
        cx.arrive(body)
        cx.emit(ast.Return(expr(cx, body), **cx.at(body)))
    else:
        suite(cx, cx.scope.statements[start or prologue.emit_entry(cx) :])


def function_body(cx: Cursor, fill: Callable[[Cursor], None] = as_written) -> list[ast.stmt]:
    node, unit = cx.scope.node, cx.unit
    at = cx.at(node)
    if isinstance(node, ast.stmt) and cx.facts is cx.job.root.scope.facts:
        cx = cx.but(tag=0)  # what does not change can then be taken over as it is
        mark_renamed_dirty(cx)
    bind_variables(cx)
    if cx.may_rewrite and cx.job.enabled("entry"):
        unit.spreads = spreads(cx.scope)
        for call in unit.spreads:
            cx.job.mark_dirty(call)
    head: list[ast.stmt] = []
    if has_docstring(node):
        head.append(ast.Expr(nodes.constant(ast.get_docstring(node, False), at), **at))  # type: ignore[arg-type]
    if cx.scope.is_generator or cx.scope.is_async:  # from 3.12, a handler is around its whole body
        cx.emit(cx.region.marker)
    fill(cx)
    close(cx)
    is_written = cx.facts.point.__contains__
    resolved = jumps.resolve(cx.out, lambda hint: cx.flag(hint).name, is_written)
    body = real_statements(resolved, is_written)
    # A string that has become the first statement must not pass for a docstring.
    is_text = bool(body) and isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    return (head or [ast.Pass(**at)] * (is_text or not body)) + _declarations(cx) + body + _never_run(cx)


def mark_renamed_dirty(cx: Cursor) -> bool:
    """Note the uses of captured variables that do not keep their names. Returns whether there are any."""
    assert cx.activation.outer
    bindings = cx.activation.outer.bindings
    renamed = [variable for variable, binding in bindings.items() if getattr(binding, "name", "") != variable.name]
    for variable in renamed:
        cx.job.mark_uses_dirty(variable)
    return bool(renamed)


def _declarations(cx: Cursor) -> list[ast.stmt]:
    """Declaring every captured variable also keeps it in `co_freevars` when its last use has gone."""
    assert cx.activation.outer
    at = cx.at(cx.scope.node)
    captured = [
        binding.name
        for variable, binding in cx.activation.outer.bindings.items()
        if isinstance(binding, Local) and binding.unit is not cx.unit
        if binding.is_filled
        or variable.name in cx.scope.declared_nonlocal
        or cx.scope.free.get(variable)
        or not variable.pinned
    ]
    declared: list[ast.stmt] = [ast.Global(sorted(cx.unit.globals), **at)] if cx.unit.globals else []
    return declared + ([ast.Nonlocal(captured, **at)] if captured else [])


def _never_run(cx: Cursor) -> list[ast.stmt]:
    """Code that is only there for what the compiler infers from it."""
    at, bindings = cx.at(cx.scope.node), cx.activation.bindings.values()
    steps: list[ast.stmt] = []
    # A loop's body is gone if its inlined generator cannot yield. The function keeps its kind and its variables.
    if any(frame.scope.yields for frame in cx.unit.frames):
        names = [local.name for local in bindings if isinstance(local, Local)]
        steps += [ast.Expr(ast.Yield(**at), **at)] if cx.scope.is_generator else []
        steps += [nodes.assign(name, nodes.constant(None, at), at) for name in names]
    if cells := sorted(cx.unit.cells_for_tracebacks):
        at = cx.but(tag=0).at(cx.scope.node)  # under the unit's own tag, the lambda's code would pass for the unit's
        steps += [nodes.assign(name, nodes.constant(None, at), at) for name in cells]
        reads = ast.Tuple([nodes.name(name, at) for name in cells], nodes.LOAD, **at)
        steps.append(ast.Expr(ast.Lambda(signature([], [], at), reads, **at), **at))
    return [nodes.when(nodes.constant(False, at), steps, [], at)] if steps else []


def signature(names: list[str], defaults: list[ast.expr], at: nodes.Place) -> ast.arguments:
    return ast.arguments([], [ast.arg(name, **at) for name in names], None, [], [], None, defaults)


def function(
    name: str, arguments: ast.arguments, body: list[ast.stmt], cx: Cursor
) -> ast.FunctionDef | ast.AsyncFunctionDef:
    """A `def` with no decorators or annotations for the scope of `cx`."""
    kind = ast.AsyncFunctionDef if cx.scope.is_async else ast.FunctionDef
    made = kind(name, arguments, body, [], None, **cx.at(cx.scope.node))
    vars(made)["type_params"] = []  # from 3.12
    return made
