"""Every pass, in the order in which each kind of node is offered to them. What none takes is lowered as written."""

import ast

from cellopt.rewrite.closures import local_functions, making, sort_keys
from cellopt.rewrite.core.job import Rules
from cellopt.rewrite.fuse import (
    adapters,
    application,
    comprehensions,
    consumers,
    generators,
    lift_generator,
    loops,
    reduce,
    stream_variables,
    sums,
    unpacking,
)
from cellopt.rewrite.inline import call_sites
from cellopt.rewrite.lower import calls, conditions
from cellopt.rewrite.packs import forwarding, slots

DEFINITIONS = [local_functions.define, slots.fill, stream_variables.define]

RULES = Rules(
    variables=[local_functions.local_function, slots.box, stream_variables.stream_variable],
    streams={
        ast.GeneratorExp: [generators.generator_expression],
        ast.Call: [adapters.adapter, generators.generator_call],
        ast.Name: [stream_variables.use],
    },
    expressions={
        ast.Call: [
            application.intrinsic,
            sums.call,
            consumers.builtin,
            consumers.method,
            reduce.call,
            lift_generator.call,
            sort_keys.sort,
            call_sites.call,
            forwarding.call,
            calls.written_call,
        ],
        ast.Await: [call_sites.awaited],
        ast.Compare: [consumers.membership, conditions.comparison],
        ast.BoolOp: [conditions.boolean],
        ast.IfExp: [conditions.conditional],
        ast.Starred: [unpacking.starred],
        ast.List: [unpacking.list_display],
        ast.Subscript: [slots.subscript],
        ast.Lambda: [making.lambda_expression],
        ast.GeneratorExp: [making.comprehension],
        **dict.fromkeys(
            (ast.ListComp, ast.SetComp, ast.DictComp), [comprehensions.comprehension, making.comprehension]
        ),
    },
    statements={
        ast.FunctionDef: [local_functions.define, making.define],
        ast.AsyncFunctionDef: [local_functions.define, making.define],
        ast.Assign: [*DEFINITIONS, unpacking.unpacked],
        ast.AnnAssign: DEFINITIONS,
        ast.For: [application.loop, loops.for_statement],
        ast.Expr: [generators.yielded],
    },
)
