"""`signatures`: the one pass that changes how a function is defined, so it runs first, on the whole module.

def span(*args):                                    def span(start, step=1, /):
    if len(args) > 2: raise TypeError          ->       ...
    start = args[0]
    step = args[1] if len(args) > 1 else 1
"""

import ast
import sys
from types import CodeType

from cellopt.analysis.calls import Calls
from cellopt.analysis.entry import packs
from cellopt.analysis.exclusions import Exclusions
from cellopt.analysis.module import Module, nested_code
from cellopt.analysis.parameters import Signature, signature
from cellopt.analysis.scopes import Function, Scope, has_docstring, parameters
from cellopt.decisions import Decision
from cellopt.ir import nodes
from cellopt.limits import Declined
from cellopt.quiet import compile_quietly
from cellopt.runtime.helpers import PACKS
from cellopt.signatures import wrappers


def resign(module: Module, level: int) -> tuple[Module, list[Decision]]:
    """A module whose code and trees have the new signatures."""
    candidates = [each for each in module.functions if any(code.co_flags & PACKS for code in nested_code(each.code))]
    if not candidates:
        return module, []
    tree = compile_quietly(module.source, ast.PyCF_ONLY_AST)
    written = {(node.lineno, node.col_offset): node for node in ast.walk(tree) if isinstance(node, Function)}
    calls, excluded, changed, decisions = Calls(module), Exclusions(module).reason, {}, []
    runs_asserts = not (sys.flags.optimize if level < 0 else level)
    for function in candidates:
        place = function.line, function.column
        if place not in written:
            continue  # it is never run, or it is the value of a `type` statement
        try:
            scopes = [] if excluded(function) else function.analyse(written[place]).descendants()
        except Declined:
            continue
        # Each edit is decided on the tree as written, so an edited function hides those inside it.
        while scopes:
            scope = scopes.pop(0)
            if reason := isinstance(scope.node, ast.stmt) and any(packs(scope)) and _edit(scope, calls, runs_asserts):
                scopes = [other for other in scopes if not scope.encloses(other)]
                for each in (*function.owners, function):
                    changed[each.line, each.column] = written[each.line, each.column]
                line, column = scope.node.lineno, scope.node.col_offset
                decisions.append(Decision(line, column, scope.qualname, "entry", "signatures", True, reason))
    if not changed:
        return module, []
    code = compile_quietly(ast.fix_missing_locations(tree), module.flags, level)
    return Module(module.source, _in_file(code, module.code.co_filename), changed), decisions


def _edit(scope: Scope, calls: Calls, runs_asserts: bool) -> str:
    node = scope.node
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    annotations = (pack.annotation for pack in (node.args.vararg, node.args.kwarg) if pack and pack.annotation)
    if any(isinstance(part, ast.Call) for annotation in annotations for part in ast.walk(annotation)):
        return ""
    if (
        (real := signature(scope))
        and real.plan.builtins.isdisjoint(calls.module.assigned)
        and real.plan.builtins.isdisjoint(calls.module.assigned_inside)
        and _can_drop_entry(scope, real, runs_asserts)
    ):
        at = nodes.place_of(node.body[has_docstring(node)])
        steps: list[ast.stmt] = [nodes.assign(name, value, at) for name, value in real.assignments.items()]
        node.args, node.body[has_docstring(node) : real.plan.resume] = real.arguments, steps or [ast.Pass(**at)]
        return f"it gets real parameters: {scope.name}({ast.unparse(node.args)})"
    # A wrapper takes its target's parameters when it is made, and could not follow a change to them.
    if not any(map(calls.module.mentions, ("__code__", "__defaults__"))) and (choice := wrappers.specialised(scope)):
        for _, body in ast.iter_fields(scope.facts.parent[node]):
            if isinstance(body, list) and node in body:
                body[body.index(node)] = choice
        return "it takes the parameters of the function that it wraps"
    return ""


def _can_drop_entry(scope: Scope, real: Signature, runs_asserts: bool) -> bool:
    """Even those of its statements that never run decide the function's kind and its variables."""
    parts = [part for statement in scope.statements[: real.plan.resume] for part in ast.walk(statement)]
    if any(isinstance(part, ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal) for part in parts):
        return False
    if not runs_asserts and ast.Assert in map(type, parts):
        return False  # under `-O`, it accepts the calls that its `assert` would refuse
    kept, points = {*real.assignments, *(each.arg for each in parameters(real.arguments))}, scope.facts.point
    return not any(
        variable.capturers or variable.pinned or any(points[load].tick >= real.plan.tick for load in variable.loads)
        for variable in scope.variables.values()
        if variable.name not in kept and (variable.parameter or variable.store_ticks[:1] <= [real.plan.tick])
    )


def _in_file(code: CodeType, filename: str) -> CodeType:
    constants = (_in_file(value, filename) if type(value) is CodeType else value for value in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
