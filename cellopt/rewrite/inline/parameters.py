"""Evaluates the arguments of an inlined call, and binds its parameters."""

import ast
from collections.abc import Mapping

from cellopt.analysis import arguments
from cellopt.analysis.scopes import Scope
from cellopt.rewrite.closures.local_functions import evaluate_function_argument, is_inert, local_function_in
from cellopt.rewrite.closures.sink import LocalFunction
from cellopt.rewrite.core.bindings import Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import expr
from cellopt.rewrite.lower.inliner import Bindings, hold
from cellopt.rewrite.lower.streams import Stream

Unmade = Mapping[ast.expr, Stream | LocalFunction]  # arguments that need not become objects


def callbacks(cx: Cursor, scope: Scope, match: arguments.Match) -> dict[ast.expr, LocalFunction]:
    """The lambdas and local functions that are given to parameters which `scope` calls."""
    called = cx.job.calls.called_parameters(scope)
    found = {}
    for parameter, node in match.given.items():
        variable = scope.facts.variable[parameter]
        if (
            variable in called
            and variable not in cx.job.constraints.needs_own_cell
            and (closure := local_function_in(cx, node))
        ):
            found[node] = closure
    return found


def carried(cx: Cursor, node: ast.expr, hint: str) -> ast.expr:
    start = len(cx.temps)
    value = cx.spill(expr(cx, node), hint)
    carrier = cx.job.atoms.get(value)
    if isinstance(carrier, Local) and carrier in cx.temps[start:] and carrier.is_operand:
        cx.job.carriers[value] = carrier
    return value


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
            extra[node] = carried(cx, node, "argument")
            continue
        variable, stand_in = parameter_of[node], unmade.get(node)
        if isinstance(stand_in, Stream):
            stand_in.open(cx, now or not all(is_inert(cx, later) for later in written[index + 1 :]))
        elif stand_in:
            evaluate_function_argument(cx, stand_in, node)
        bindings[variable] = stand_in or hold(cx, variable, carried(cx, node, variable.name))
    return bindings, extra
