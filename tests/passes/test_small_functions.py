"""The module's small functions, in loops that check their code once."""

import textwrap

import pytest

from cellopt import versions
from tests.passes.checks import declines, fires, rows


def program(body, small="def share(a, b=6): return b // a"):
    setup = f"import os\nNAMES = globals()\nSTEPS = [1, 2, 3]\n{small}"
    return f"{setup}\ndef f(xs):\n{textwrap.indent(body, '    ')}\nprint(f([1, 2, 3]))\n"


@pytest.mark.parametrize(
    "body",
    rows(
        loop="for x in xs: print(share(x) + share(x, b=x))",
        short_inner_loop="for x in xs:\n    for step in STEPS: print(share(step))",
        condition="while share(len(xs)) < 6: xs.pop()\nreturn xs",
        comprehension="return [share(x) for x in xs]",
        generator_expression="return all(share(x) for x in xs)",
        error="for x in xs: share(x - 3)",
        rebound_in_mid_loop="for x in xs:\n    print(share(x))\n    NAMES['share'] = abs",
        new_defaults_in_mid_loop="for x in xs:\n    print(share(x))\n    share.__defaults__ = (60,)",
    ),
)
def test_fires(body):
    fires(program(body), "inline")


@pytest.mark.parametrize(
    "body, reason",
    rows(
        no_loop=("return share(2)", ""),
        unseen_call=("for x in xs: print(share(x), os.getcwd() and 1)", "before each call"),
        unseen_method=("for x in xs: print(share(x), xs.save())", ""),
        call_in_an_annotation=("for x in xs:\n    y: max(xs, key=lambda a: a) = share(x)", "before each call"),
        few_items=("for x in 1, 2: print(share(x))", "too short"),
        short_range=("return [share(x) for x in range(1, 4)]", ""),
        short_global=("for x in STEPS: print(share(x))", "too short"),
        sets_code=(
            "for x in xs:\n    print(share(x))\n    share.__code__ = (lambda a, b: 0).__code__",
            "before each call",
        ),
        suspends=("def g():\n    for x in xs: yield share(x)\nreturn [*(xs and g())]", "before each call"),
        caught=("for x in xs:\n    try: share(0)\n    except Exception as e: print(e)", "dearer"),
    ),
)
def test_declines(body, reason):
    declines(program(body), "inline", reason)


def test_a_long_function_is_called():
    declines(program("for x in xs: share(x)", "def share(a):\n" + "    print(a + 1)\n" * 20), "inline")


def test_code_that_is_replaced_between_runs_of_a_loop_takes_effect():
    helpers = """
        def share(a): return a
        NAME = '__CODE__'.lower()  # a module that mentions the attribute checks on each turn
        HOOKS = [lambda: setattr(share, NAME, getattr(lambda a: -a, NAME))]
    """
    body = "for turn in 1, 2:\n    for x in xs: print(share(x))\n    HOOKS[0]()"
    fires(program(body, textwrap.dedent(helpers)), "inline")


REAL = """
    import os
    def f(xs, k):
        def fits(x): return x <= k
        os.getcwd()
        BODY
    print(f([1, 2, 3], 2))
"""


def test_a_local_function_that_has_to_exist_is_checked_once_for_a_loop():
    fires(REAL.replace("BODY", "for x in xs: print(fits(x))"), "inline")


def test_it_is_checked_for_each_call_only_where_that_is_quicker_than_the_call():
    source = REAL.replace("BODY", "return fits(1)")
    if versions.CALLS_BEAT_CODE_CHECKS:
        declines(source, "inline", "before each call")
    else:
        fires(source, "inline")
