"""What `rewrite_signatures` allows for closures that escape: defaults for cells, and one object for many."""

import ast

from cellopt.analysis.scopes import Function, Variable
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.rewrite.closures.cells import parameter_for
from cellopt.rewrite.closures.constants import constant_for, is_only_wrapped
from cellopt.rewrite.core.bindings import Binding, Const, Local, Unit
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower import guards


def add_default(cx: Cursor, unit: Unit, variable: Variable, arguments: ast.arguments) -> Binding | None:
    """`lambda x: x + n` becomes `lambda x, n=n: x + n`."""
    job, binding = cx.job, cx.lookup(variable)
    if (
        not (job.rewrites_signatures and job.enabled("defaults") and cx.may_rewrite)
        or arguments.vararg
        or arguments.kwarg
    ):
        return None
    if variable.pinned or not isinstance(binding, Local | Const) or not cx.is_final(variable):
        return None
    if not is_only_wrapped(cx, unit.scope):
        return None  # a decorator may read the parameters, as frameworks do
    if constant := constant_for(cx, unit.scope, variable):
        return constant
    at = cx.at(unit.scope.node)
    parameter = parameter_for(cx, unit, variable)
    parameter.final = True
    arguments.args.append(ast.arg(parameter.name, **at))
    arguments.defaults.append(binding.read(cx, at))
    cx.decide(unit.scope.node, "closure", "defaults", True, "it gets captured values as default arguments")
    return parameter


def _can_share(cx: Cursor, inner: Cursor, made: Function) -> bool:
    job, arguments = cx.job, made.args
    if (
        not (job.rewrites_signatures and job.enabled("lift") and inner.may_rewrite and cx.can_emit_statements)
        or inner.scope.decorators
    ):
        return False
    # A decorator that copies a name and a target onto its wrapper would overwrite those of every earlier one.
    if (variable := cx.facts.variable.get(inner.scope.node)) and job.exposure.is_handed_out(variable):
        return False
    evaluated = [*arguments.defaults, *arguments.kw_defaults]
    assert inner.activation.outer
    captures = any(not isinstance(binding, Const) for binding in inner.activation.outer.bindings.values())
    is_annotated = any(getattr(part, "annotation", None) for part in ast.walk(arguments)) or bool(
        getattr(made, "returns", None)
    )
    if captures or is_annotated or any(part and not isinstance(part, ast.Constant) for part in evaluated):
        return False
    cx.decide(inner.scope.node, "closure", "lift", True, "it captures nothing, so it is made once")
    return True


def made_once(cx: Cursor, inner: Cursor, made: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    return _shared(cx, inner, made.name, made) if _can_share(cx, inner, made) else [made]


def lambda_made_once(cx: Cursor, inner: Cursor, made: ast.Lambda) -> ast.expr:
    if not _can_share(cx, inner, made):
        return made
    at, local = nodes.place_of(made), cx.operand("lambda")
    local.is_filled = True
    cx.emit(nodes.Unobservable(_shared(cx, inner, local.name, ast.Assign([local.target(at)], made, **at))))
    return local.read(cx, at)


def _shared(cx: Cursor, inner: Cursor, name: str, making: ast.stmt) -> list[ast.stmt]:
    """Run `making`, which assigns `name`, only if there is no such function for these globals."""
    at = nodes.place_of(making)
    site, function = nodes.constant(cx.job.site_digest(inner.scope, inner.scope.node).hex(), at), nodes.name(name, at)
    code, none = nodes.marker(None, Kind.CODE, at, inner.unit), nodes.constant(None, at)
    found = nodes.call("shared", [site, code, nodes.call("globals", [], at)], at)
    sharing = nodes.when(guards.has_runtime(at), [ast.Expr(nodes.call("share", [site, function], at), **at)], [], at)
    return [
        nodes.assign(name, ast.IfExp(guards.has_runtime(at), found, none, **at), at),
        nodes.when(nodes.same(function, none, at), [making, sharing], [], at),
    ]
