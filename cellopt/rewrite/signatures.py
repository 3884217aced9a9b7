"""What `rewrite_signatures` allows for closures that escape: defaults for cells, and one object for many."""

import ast

from cellopt.analysis.scopes import Function, Variable
from cellopt.rewrite import nodes
from cellopt.rewrite.constants import constant_for, is_only_wrapped
from cellopt.rewrite.cursor import Const, Cursor
from cellopt.rewrite.state import Binding, Local, Unit


def add_default(cx: Cursor, unit: Unit, variable: Variable, arguments: ast.arguments) -> Binding | None:
    """`lambda x: x + n` becomes `lambda x, n=n: x + n`."""
    job, binding = cx.job, cx.lookup(variable)
    if not (job.rewrites_signatures and job.enabled("defaults") and cx.inlines) or arguments.vararg or arguments.kwarg:
        return None
    if variable.pinned or not isinstance(binding, Local | Const) or not cx.is_final(variable):
        return None
    if not is_only_wrapped(cx, unit.scope):
        return None  # a decorator may read the parameters, as frameworks do
    if constant := constant_for(cx, unit.scope, variable):
        return constant
    at = cx.at(unit.scope.node)
    parameter = Local(job.fresh(variable.name), unit, variable=variable)
    parameter.final = True
    arguments.args.append(ast.arg(parameter.name, **at))
    arguments.defaults.append(binding.read(cx, at))
    cx.decide(unit.scope.node, "closure", "defaults", True, "it gets captured values as default arguments")
    return parameter


def _can_share(cx: Cursor, inner: Cursor, made: Function) -> bool:
    job, arguments = cx.job, made.args
    if not (job.rewrites_signatures and job.enabled("lift") and inner.inlines) or inner.scope.decorators:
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


def _shared(cx: Cursor, value: ast.expr, at: nodes.Place) -> tuple[ast.expr, ast.expr, ast.expr]:
    """A test that there is a function for these globals, that function, and `value` being kept as that function."""
    site, namespace = nodes.link(cx.job.shared.site(None), at), nodes.call("globals", [], at)
    return (
        nodes.same(nodes.attribute(site, "expected", at), namespace, at),
        nodes.attribute(site, "value", at),
        nodes.call(nodes.attribute(site, "keep", at), [value, namespace], at),
    )


def made_once(cx: Cursor, inner: Cursor, made: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
    if not _can_share(cx, inner, made):
        return made
    at, name = nodes.place_of(made), made.name
    is_kept, kept, keep = _shared(cx, nodes.name(name, at), at)
    return nodes.when(is_kept, [nodes.assign(name, kept, at)], [made, ast.Expr(keep, **at)], at)


def lambda_made_once(cx: Cursor, inner: Cursor, made: ast.Lambda) -> ast.expr:
    at = nodes.place_of(made)
    return ast.IfExp(*_shared(cx, made, at), **at) if _can_share(cx, inner, made) else made
