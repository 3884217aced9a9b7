"""Functions, lambdas and generator expressions that are really made."""

import ast
from typing import Any

from cellopt import versions
from cellopt.analysis import arguments
from cellopt.analysis.captures import why_boxed
from cellopt.analysis.entry import packs
from cellopt.analysis.scopes import Comprehension, Function, Scope, parameters
from cellopt.analysis.walk import results
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.rewrite.closures import escaping, units
from cellopt.rewrite.closures.cells import captured
from cellopt.rewrite.core.bindings import Activation, Local, Unit
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import copied, expr, operands, stored_name
from cellopt.rewrite.lower.inliner import bind_variables, unobservably, why_no_room
from cellopt.runtime.known import ROWS

CONSUMERS = {known.name for known in ROWS if known.model and not known.is_adapter}


def start_unit(cx: Cursor, scope: Scope) -> tuple[Cursor, Unit]:
    """All that is evaluated to make a function carries its tag, since its first line may be a decorator's."""
    unit = cx.job.units[scope] = Unit(scope, cx.unit)
    return cx.but(tag=cx.job.tag(cx.frame, unit)), unit


def header(cx: Cursor, node: Function) -> list[ast.expr]:
    """What is evaluated when the function is made, in order."""
    parts = [*getattr(node, "decorator_list", ()), *arguments.defaults(node.args).values()]
    if versions.ANNOTATIONS_ARE_LAZY or cx.job.module.string_annotations:
        return parts
    a = node.args
    annotated = [*a.args, *a.posonlyargs, a.vararg, *a.kwonlyargs, a.kwarg]
    annotations = [*(parameter and parameter.annotation for parameter in annotated), getattr(node, "returns", None)]
    return parts + [annotation for annotation in annotations if annotation]


def _arguments(cx: Cursor, node: Function, values: dict[ast.expr, ast.expr]) -> ast.arguments:
    def rebuilt(part: Any) -> Any:
        if isinstance(part, list):
            return [rebuilt(item) for item in part]
        if isinstance(part, ast.arg):
            return ast.arg(part.arg, rebuilt(part.annotation), **cx.at(part))
        return values.get(part, part)

    return ast.arguments(*(rebuilt(getattr(node.args, field)) for field in ast.arguments._fields))


def _open(
    cx: Cursor, scope: Scope, keeps_bytecode: bool
) -> tuple[Cursor, Cursor, ast.arguments, dict[ast.expr, ast.expr]]:
    node = scope.node
    assert isinstance(node, Function)
    cx, unit = start_unit(cx, scope)
    parts = header(cx, node)
    lowered = operands(cx, parts) if isinstance(node, ast.Lambda) else copied(cx, parts)
    values = dict(zip(parts, lowered, strict=True))
    written, outer = _arguments(cx, node, values), Activation(None, None)
    for variable in scope.free:
        as_default = not keeps_bytecode and escaping.add_default(cx, unit, variable, written)
        outer.bindings[variable] = as_default or captured(cx, scope, variable, keeps_bytecode)
    return cx, units.inside(cx, unit, outer, keeps_bytecode), written, values


def _under_own_tag(decorator: ast.expr, at: nodes.Place) -> ast.expr:
    """A function's first line is its decorator's, which has another tag if it is a lambda."""
    return decorator if decorator.lineno == at["lineno"] else nodes.marker(decorator, Kind.OPAQUE, at)


def make_def(cx: Cursor, scope: Scope, name: str) -> object:
    """Returns what stands for its code in `guards.has_code`."""
    node = scope.node
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    is_unmoved = not cx.tag and name == node.name and not cx.substitutes and not cx.job.rewrites_signatures
    cx, inner, written, values = _open(cx, scope, False)
    if is_unmoved and not (units.mark_renamed_dirty(inner) or any(packs(scope))):
        if cx.job.dirty.isdisjoint([*node.body, *header(cx, node)]):
            cx.emit(node)
            return name, scope.line
    made = nodes.rebuilt(
        node,
        cx.at(node),
        name=name,
        args=written,
        body=units.function_body(inner),
        decorator_list=[_under_own_tag(values[decorator], cx.at(decorator)) for decorator in node.decorator_list],
        returns=node.returns and values.get(node.returns, node.returns),
    )
    cx.out += escaping.made_once(cx, inner, made)
    return inner.unit


def make_lambda(cx: Cursor, scope: Scope) -> ast.expr:
    keeps_bytecode = cx.job.exposure.may_be_handed_out(scope)  # query builders decompile the lambdas that they get
    cx, inner, written, _ = _open(cx, scope, keeps_bytecode or scope.is_generator)
    inner.can_emit_statements &= cx.can_emit_statements
    inner.may_rewrite &= cx.can_emit_statements
    at, body = cx.at(scope.node), units.function_body(inner)
    statements = [statement for statement in body if not isinstance(statement, ast.Nonlocal | ast.Global)]
    if len(statements) == 1 and isinstance(statements[0], ast.Return) and (value := statements[0].value):
        # Only a `def` can keep the cell of a variable that it no longer reads.
        cells = {name for statement in body if isinstance(statement, ast.Nonlocal) for name in statement.names}
        if not inner.may_rewrite or cells <= {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}:
            return escaping.lambda_made_once(cx, inner, ast.Lambda(written, value, **at))
    local = cx.operand("lambda")
    local.is_filled = True
    made = escaping.made_once(cx, inner, units.function(local.name, written, body, inner))
    (cx if written.defaults or any(written.kw_defaults) else unobservably(cx)).out += made
    return local.read(cx, at)


def explain(cx: Cursor, scope: Scope, kind: str, rewrite: str, reason: str) -> None:
    boxed = (why_boxed(variable, scope) for variable in scope.free if variable.scope.parent and not variable.pinned)
    reason = cx.job.constraints.materialized.get(scope.node) or cx.job.reasons.get(scope.node, reason)
    cx.decide(scope.node, kind, rewrite, False, "; ".join([reason, *filter(None, boxed)]))


def define(cx: Cursor, node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    if scope := cx.facts.scope.get(node):
        real_def(cx, scope)
    return bool(scope)


def real_def(cx: Cursor, scope: Scope) -> object:
    reason = "it is decorated" if scope.decorators else f"the name `{scope.name}` is also bound or deleted elsewhere"
    if not cx.job.constraints.may_replace_variables:
        reason = "its owner has too many local functions, or they depend on each other in too many ways"
    explain(cx, scope, "closure", "inline", reason)
    return make_def(cx, scope, stored_name(cx, scope.node, scope.name))


def lambda_expression(cx: Cursor, node: ast.Lambda) -> ast.expr:
    scope, taker = cx.facts.scope[node], _name_of(getattr(cx.facts.use_of(node), "func", None))
    reason = f"it is handed to `{taker}`, which is not inlined" if taker else "it is stored or returned, so it escapes"
    explain(cx, scope, "closure", "inline", reason)
    return make_lambda(cx, scope)


def _clauses(inner: Cursor, node: Comprehension, first: ast.expr, at: nodes.Place) -> ast.expr:
    def lowered(part: Any) -> Any:
        inner.arrive(part)
        return copied(inner, part)

    clauses = [
        ast.comprehension(
            lowered(clause.target),
            first if clause is node.generators[0] else lowered(clause.iter),
            [lowered(condition) for condition in clause.ifs],
            clause.is_async,
        )
        for clause in node.generators
    ]
    fields = ("key", "value") if isinstance(node, ast.DictComp) else ("elt",)
    parts = dict(zip(fields, map(lowered, results(node)), strict=False))
    return nodes.rebuilt(node, at, generators=clauses, **parts)


def _why_not_consumed(cx: Cursor, node: Comprehension) -> str:
    """The reason where no pass has given one. Making room would only help if there is a consumer."""
    call = cx.facts.parent[node]
    taker = _name_of(call.func) if isinstance(call, ast.Call) else ""
    if taker and not cx.can_emit_statements and (taker in CONSUMERS or isinstance(cx.scope.node, ast.expr)):
        return why_no_room(cx)
    if taker in CONSUMERS or taker == "sum":
        return f"this call of `{taker}` does not become a loop"
    goes = f"goes into `{taker}`, and not" if taker else "does not go"
    return f"it {goes} straight into a known consumer, such as `any`, `list` or `for`"


def _name_of(callee: ast.expr | None) -> str:
    return getattr(callee, "id", None) or getattr(callee, "attr", "")


def comprehension(cx: Cursor, node: Comprehension) -> ast.expr:
    """A comprehension or a generator expression, as written."""
    scope = cx.facts.scope[node]
    if not scope.has_frame:
        first = expr(cx, node.generators[0].iter)
        inner = cx.but(activation=Activation(scope, cx.activation), scope=scope, can_emit_statements=False)
        own = []
        for variable in scope.variables.values():
            local = Local(variable.name, cx.unit, False, variable)
            if cx.activation.inlined and not variable.pinned:
                local = cx.name_after(cx.temp(variable.name, False, variable), variable)
                local.inlined_in = cx.inlining[-1]
                own.append(local)
            inner.activation.bindings[variable] = local
        inner.activation.inlined = cx.activation.inlined
        made = _clauses(inner, node, first, cx.at(node))
        # They are unbound already, but `emit` cannot tell that from how the compiler puts them back.
        return nodes.marker(made, Kind.THEN_RELEASE, cx.at(node), own) if own else made
    kind = "generator" if scope.is_generator else "comprehension"
    explain(cx, scope, kind, "fuse", _why_not_consumed(cx, node))
    cx, unit = start_unit(cx, scope)
    first, outer = expr(cx, node.generators[0].iter), Activation(None, None)
    for variable in scope.free:
        outer.bindings[variable] = captured(cx, scope, variable, scope.is_generator and not cx.is_fallback)
    inner = units.inside(cx, unit, outer, scope.is_generator and not cx.is_fallback).but(
        can_emit_statements=False, may_rewrite=False
    )
    bind_variables(inner)
    return _clauses(inner, node, first, cx.at(node))


def parameter_names(node: Function) -> list[str]:
    return [parameter.arg for parameter in parameters(node.args)]
