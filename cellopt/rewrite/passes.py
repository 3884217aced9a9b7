"""Every pass, with its rules. A node is offered to the passes in this order; what none takes is lowered as written."""

import ast
from functools import cache

from cellopt.rewrite.closures import local_functions, making, real_functions, sort_keys
from cellopt.rewrite.core.rules import Rules, joined
from cellopt.rewrite.fuse import (
    adapters,
    application,
    comprehensions,
    consumers,
    generator_calls,
    generators,
    lift_generator,
    loops,
    real_generators,
    stream_variables,
    sums,
    unpacking,
)
from cellopt.rewrite.inline import call_sites
from cellopt.rewrite.lower import calls, conditions
from cellopt.rewrite.packs import forwarding, slots

DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)

# `fuse` and `inline` both make streams, and `inline` also gives consumers their callbacks.
CONSUMERS = Rules(
    variables=[stream_variables.stream_variable],
    expressions={
        ast.Call: [application.intrinsic, sums.call, consumers.known_consumer, consumers.method],
        ast.Compare: [consumers.membership],
        ast.Starred: [unpacking.starred],
    },
    statements={
        **dict.fromkeys(ASSIGNMENTS, [stream_variables.define]),
        ast.For: [application.loop, loops.for_statement],
        ast.Expr: [generator_calls.yielded, application.intrinsic_statement],
    },
    streams={ast.Call: [adapters.adapter], ast.Name: [stream_variables.use]},
)
# Takes every local function whose uses are all known. `inline`, `lift`, `sink` and `dead` then settle each use.
LOCAL_FUNCTIONS = Rules(
    variables=[local_functions.local_function],
    statements=dict.fromkeys(DEFS + ASSIGNMENTS, [local_functions.define]),
)

# A pass without rules has no node of its own. The function named beside it asks `Job.enabled`.
PASSES = {
    "fuse": Rules(
        expressions={
            **dict.fromkeys(COMPREHENSIONS, [comprehensions.comprehension]),
            ast.GeneratorExp: [real_generators.returned],
        },
        streams={ast.GeneratorExp: [generators.generator_expression]},
    ),
    "lift": Rules(expressions={ast.Call: [lift_generator.call]}),  # also `closures.lift.why_not`
    "defaults": Rules(expressions={ast.Call: [sort_keys.sort]}),  # also `closures.escaping.add_default`
    "inline": Rules(
        expressions={ast.Call: [call_sites.call], ast.Await: [call_sites.awaited]},
        statements=dict.fromkeys((*DEFS, ast.Assign), [real_functions.define]),
        streams={ast.Call: [generator_calls.generator_call], ast.Name: [generator_calls.given]},
    ),
    "slots": Rules(
        variables=[slots.box],
        expressions={ast.Call: [call_sites.call], ast.Subscript: [slots.subscript]},
        statements=dict.fromkeys(ASSIGNMENTS, [slots.fill]),
    ),
    "entry": Rules(expressions={ast.Call: [forwarding.call]}),  # also `packs.prologue.emit_entry`
    "sink": Rules(),  # `closures.sink.LocalFunction.read`
    "dead": Rules(),  # `closures.local_functions.define`
    "constants": Rules(),  # `closures.constants.constant_for`
    "toplevel": Rules(),  # `pipeline.optimize`, after all others
    "signatures": Rules(),  # `pipeline.optimize`, before all others
}

AS_WRITTEN = Rules(
    expressions={ast.Call: [call_sites.lifted_or_real]},
    as_written={
        ast.Call: calls.written_call,
        ast.Compare: conditions.comparison,
        ast.BoolOp: conditions.boolean,
        ast.IfExp: conditions.conditional,
        ast.Lambda: making.lambda_expression,
        **dict.fromkeys((ast.GeneratorExp, *COMPREHENSIONS), making.comprehension),
    },
    statements=dict.fromkeys(DEFS, [making.define]),
)


@cache
def rules_without(disabled: frozenset[str]) -> Rules:
    enabled = [rules for name, rules in PASSES.items() if name not in disabled]
    return joined([LOCAL_FUNCTIONS, CONSUMERS, *enabled, AS_WRITTEN])
