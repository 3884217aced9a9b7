"""Rewrites one outermost function."""

import ast

from cellopt import limits
from cellopt.analysis.exposure import Exposure
from cellopt.analysis.module import Definition
from cellopt.analysis.scopes import Function, Scope, parameters
from cellopt.ir import nodes
from cellopt.rewrite.closures import units
from cellopt.rewrite.core.bindings import Activation, Local, Unit
from cellopt.rewrite.core.constraints import Constraints
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.core.job import Job, Shared


def rewrite(shared: Shared, function: Definition, exposure: Exposure, constraints: Constraints) -> tuple[Job, ast.stmt]:
    scope = function.scope
    functions = sum(isinstance(inner.node, ast.stmt) for inner in scope.descendants())
    for attempt in range(2 * limits.ROUNDS):
        constraints.may_replace_variables &= attempt < limits.ROUNDS and functions <= limits.LOCAL_FUNCTIONS
        job = Job(shared, function, exposure, constraints)
        tree = _attempt(job, scope)
        if not job.needs_retry:
            return job, tree
    raise limits.Declined("its closures depend on each other in too many ways")


def _attempt(job: Job, scope: Scope) -> ast.stmt:
    node, facts = scope.node, scope.facts
    assert isinstance(node, Function) and scope.parent
    guarded = (
        call
        for inner in scope.descendants()
        for call in inner.calls
        if getattr(call.func, "id", "") in job.shared.inlinable or job.calls.guarded_method(call, inner)
    )
    for site in [*facts.scope, *facts.declarations, *guarded]:
        job.mark_dirty(site)
    outer, beyond = Activation(None, None), Unit(scope.parent, None)
    for variable in scope.parent.variables.values():
        outer.bindings[variable] = Local(variable.name, beyond, False, variable)
    job.root.names |= beyond.names
    cx = Cursor(job, job.root, Activation(scope, outer), 0)
    # The plain code keeps evaluating the decorators, defaults and annotations.
    bare = {parameter: ast.arg(parameter.arg, **nodes.place_of(parameter)) for parameter in parameters(node.args)}
    a = node.args
    arguments = ast.arguments(
        [bare[parameter] for parameter in a.posonlyargs],
        [bare[parameter] for parameter in a.args],
        a.vararg and bare[a.vararg],
        [bare[parameter] for parameter in a.kwonlyargs],
        [None] * len(a.kwonlyargs),
        a.kwarg and bare[a.kwarg],
        [],
    )
    return units.function(getattr(node, "name", "function"), arguments, units.function_body(cx), cx)
