"""What stays plain as a whole, and what happens when a pass fails."""

import pytest

from cellopt import limits, pipeline
from cellopt.options import Options
from tests.oracle import assert_same, compile_plain, optimized
from tests.passes.checks import declines, fires, rows

FUSED = "    return any(x for x in xs)\n"


def changed(source):
    return [change.function for change in optimized(source).changes]


@pytest.mark.parametrize(
    "source, expected",
    rows(
        on_the_def_line=(f"def f(xs):  # cellopt: skip\n{FUSED}def g(xs):\n{FUSED}", ["g"]),
        above_the_def=(f"def f(xs):\n{FUSED}# cellopt: skip\ndef g(xs):\n{FUSED}", ["f"]),
        last_in_the_body=(f"def f(xs):\n{FUSED}    # cellopt: skip\ndef g(xs):\n{FUSED}", ["g"]),
        on_a_class=(f"class C:  # cellopt: skip\n  def f(xs):\n{FUSED}def g(xs):\n{FUSED}", ["g"]),
        at_the_top=(f"# cellopt: skip\ndef f(xs):\n{FUSED}def g(xs):\n{FUSED}", []),
        in_a_string=(f"'# cellopt: skip'\ndef f(xs):\n{FUSED}", ["f"]),
        compiler_imported=(f"from numba import *\ndef f(xs):\n{FUSED}", []),
        compiler_imported_late=(f"def f(xs):\n{FUSED}def g():\n    import os, torch\n", []),
        handed_to_a_compiler=(f"def f(xs):\n{FUSED}def g(xs):\n{FUSED}fast = njit(f)", ["g"]),
        calls_a_stack_reader=(f"def peek(): return locals()\ndef f(xs):\n    peek()\n{FUSED}", []),
        alias_of_a_reader=(f"here = locals\ndef f(xs):\n    here()\n{FUSED}", []),
        logs_in_a_lambda=(f"def f(xs, log):\n    (lambda: log.info(''))()\n{FUSED}", ["f"]),
        queries=(f"def f(xs, table):\n    table.query('')\n{FUSED}", ["f"]),
        queries_in_the_generator=("def f(xs):\n    return any(x.query('') for x in xs)", []),
        logarithm=(f"import math\ndef f(xs):\n    math.log(2)\n{FUSED}", ["f"]),
    ),
)
def test_what_is_left_alone(source, expected):
    assert changed(source) == expected


def test_long_function_stays_plain():
    declines("def f(xs):\n" + "    xs = xs\n" * limits.FUNCTION_LINES + FUSED, "fuse", "longer than")


def test_deep_nesting_stays_plain():
    declines("def f(xs):\n    xs = " + "-" * limits.NESTING + "xs\n" + FUSED, "fuse", "levels deep")


def test_helpers_that_call_each_other_twice_do_not_explode():
    helpers = "".join(f"    def h{n}(x): return h{n - 1}(x) + h{n - 1}(k)\n" for n in range(1, 13))
    result = assert_same(f"def f(k):\n    def h0(x): return x + k\n{helpers}    return h12(1)\nprint(f(1))")
    assert len(result.changes[0].code.co_code) < 40_000


def test_many_variables_and_long_jumps():
    variables = "".join(f"    v{n} = {n}.5 + k\n" for n in range(300))
    fires(
        f"def f(xs, k):\n  for _ in xs:\n{variables}    print(max(x + v299 for x in xs))\n"
        "f([1], 1)\nglobals()['max'] = min\nf([1, None], 1)",
        "fuse",
    )


def test_failed_pass_leaves_only_its_function_plain(monkeypatch):
    def rewrite(shared, function, *rest):
        return 1 / 0 if function.scope.name == "f" else working(shared, function, *rest)

    working = pipeline.rewrite
    monkeypatch.setattr(pipeline, "rewrite", rewrite)
    source = f"def f(xs):\n{FUSED}def g(xs):\n{FUSED}"
    result = pipeline.optimize(source, compile_plain(source), Options())
    assert [failure.function for failure in result.failures] == ["f"]
    assert [change.function for change in result.changes] == ["g"]
