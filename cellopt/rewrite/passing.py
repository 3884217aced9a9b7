"""Evaluates the arguments of an inlined call, and binds its parameters."""

import ast
from collections.abc import Mapping

from cellopt.analysis import arguments
from cellopt.analysis.scopes import Scope
from cellopt.rewrite.activations import Bindings, hold
from cellopt.rewrite.cursor import Cursor
from cellopt.rewrite.expressions import expr
from cellopt.rewrite.functions import block_argument, is_inert, open_block
from cellopt.rewrite.sink import Closure
from cellopt.rewrite.streams import Stream

Unmade = Mapping[ast.expr, Stream | Closure]  # arguments that need not become objects


def blocks(cx: Cursor, scope: Scope, match: arguments.Match) -> dict[ast.expr, Closure]:
    """The lambdas and local functions that are given to parameters which `scope` calls."""
    called = cx.job.calls.called_parameters(scope)
    found = {}
    for parameter, node in match.given.items():
        variable = scope.facts.variable[parameter]
        if variable in called and variable not in cx.job.lessons.cells and (closure := block_argument(cx, node)):
            found[node] = closure
    return found


def pass_arguments(
    cx: Cursor, scope: Scope, call: ast.Call, match: arguments.Match, unmade: Unmade, now: bool = False
) -> tuple[Bindings, dict[ast.expr, ast.expr]]:
    """The parameters that were given arguments, and the values of those for `*args` and `**kwargs`."""
    parameter_of = {node: scope.facts.variable[parameter] for parameter, node in match.given.items()}
    written = arguments.operands(call)
    bindings: Bindings = {}
    extra = {}
    for index, node in enumerate(written):
        if node not in parameter_of:
            extra[node] = cx.spill(expr(cx, node), "argument")
            continue
        variable, stand_in = parameter_of[node], unmade.get(node)
        if isinstance(stand_in, Stream):
            stand_in.open(cx, now or not all(is_inert(cx, later) for later in written[index + 1 :]))
        elif stand_in:
            open_block(cx, stand_in, node)
        bindings[variable] = stand_in or hold(cx, variable, expr(cx, node))
    return bindings, extra
