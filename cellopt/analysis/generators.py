"""Functions whose call gives a generator: those that yield, and those that return a generator expression."""

import ast
from opcode import opmap
from types import CodeType

from cellopt.analysis.instructions import CO_GENERATOR, Instructions, inner_code
from cellopt.analysis.scopes import Scope, Variable

CALL, RETURN_VALUE = opmap["CALL"], opmap["RETURN_VALUE"]


def may_give_generator(code: CodeType) -> bool:
    """A cheap look at plain code. A generator expression is compiled to a call without arguments."""
    if code.co_flags & CO_GENERATOR or CodeType not in map(type, code.co_consts):
        return bool(code.co_flags & CO_GENERATOR)
    if [inner.co_name for inner in inner_code(code)] != ["<genexpr>"]:
        return False
    body = Instructions(code)
    last_steps = [body.before(index) for index in body.find(RETURN_VALUE)]
    return len(last_steps) == 1 and body.operations[last_steps[0]] == CALL and not body.argument(last_steps[0])


def returned_generator(scope: Scope) -> ast.GeneratorExp | None:
    """The generator expression that a `def` ends by returning, if it has no other `return` and no other closure."""
    if type(scope.node) is not ast.FunctionDef or scope.yields or scope.returns != scope.statements[-1:]:
        return None
    value = scope.returns[0].value
    return value if isinstance(value, ast.GeneratorExp) and len(scope.children) == 1 else None


def gives_generator(scope: Scope) -> bool:
    """Then its variables are still in use after its call has returned."""
    return scope.is_generator or returned_generator(scope) is not None


def is_only_drained(parameter: Variable) -> bool:
    """One loop of its generator runs through it, and nothing can tell if it is released as soon as that loop ends."""
    scope = parameter.scope
    if len(parameter.loads) != 1 or parameter.reassigned or parameter.capturers or scope.has_handlers:
        return False
    load, use, *further = scope.holders(parameter.loads[0])
    if any(isinstance(holder, ast.For | ast.While) for holder in further):
        return False
    if isinstance(use, ast.For) and use.iter is load:
        may_break = any(isinstance(part, ast.Break) for part in ast.walk(use))
        return scope.is_generator and (not may_break or use is scope.statements[-1])
    return isinstance(use, ast.YieldFrom) or use is returned_generator(scope)
