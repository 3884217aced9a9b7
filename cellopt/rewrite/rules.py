"""Every pass, in the order in which each kind of node is offered to them. What none takes is lowered as written."""

import ast

from cellopt.rewrite import (
    calls,
    closures,
    comprehensions,
    conditions,
    consumers,
    defaults,
    deferred,
    draining,
    forwarding,
    functions,
    generators,
    inline,
    iterators,
    loops,
    modelling,
    reducing,
    slots,
    starring,
    sums,
)
from cellopt.rewrite.state import Rules

DEFINITIONS = [functions.define, slots.fill, deferred.define]

RULES = Rules(
    variables=[functions.local_function, slots.box, deferred.stream_variable],
    streams={
        ast.GeneratorExp: [generators.generator_expression],
        ast.Call: [iterators.adapter, generators.generator_call],
        ast.Name: [deferred.use],
    },
    expressions={
        ast.Call: [
            modelling.intrinsic,
            sums.call,
            consumers.builtin,
            consumers.method,
            reducing.call,
            draining.call,
            defaults.sort,
            inline.call,
            forwarding.call,
            calls.written_call,
        ],
        ast.Await: [inline.awaited],
        ast.Compare: [consumers.membership, conditions.comparison],
        ast.BoolOp: [conditions.boolean],
        ast.IfExp: [conditions.conditional],
        ast.Starred: [starring.starred],
        ast.List: [starring.list_display],
        ast.Subscript: [slots.subscript],
        ast.Lambda: [closures.lambda_expression],
        ast.GeneratorExp: [closures.comprehension],
        **dict.fromkeys(
            (ast.ListComp, ast.SetComp, ast.DictComp), [comprehensions.comprehension, closures.comprehension]
        ),
    },
    statements={
        ast.FunctionDef: [functions.define, closures.define],
        ast.AsyncFunctionDef: [functions.define, closures.define],
        ast.Assign: [*DEFINITIONS, starring.unpacked],
        ast.AnnAssign: DEFINITIONS,
        ast.For: [modelling.loop, loops.for_statement],
        ast.Expr: [generators.yielded],
    },
)
