"""The module's generator functions, and its functions that return a generator expression."""

import sys
import textwrap

import pytest

from tests.oracle import assert_same
from tests.passes.checks import applied, declines, fires, namespace, rows

STAGES = """
import os
class Noisy:
    def __init__(self, name): self.name = name
    def __del__(self): print('released', self.name)
def show(value):
    print('evaluated', value)
    return value
def pairs(a, b=7):
    yield a
    yield b
def inverses(xs):
    for x in xs:
        yield 6 // x
def odd(xs):
    for x in xs:
        if x % 2: yield x
def scaled(xs, k):
    print('called')
    return (x * k for x in xs)
def both(xs):
    yield from inverses(xs)
    yield from scaled(xs, 2)
def passed_on(xs):
    yield 0
    yield from xs
"""


def program(body, setup="", calls="print(f([1, 2, 3], 2))"):
    return f"{STAGES}{textwrap.dedent(setup)}\ndef f(xs, k):\n{textwrap.indent(body, '    ')}\n{calls}\n"


def inlined(result, caller="f"):
    return sorted(each.reason.split("`")[1] for each in applied(result, "inline") if each.function == caller)


@pytest.mark.parametrize(
    "body, names",
    rows(
        loop=("for x in pairs(k): print(x)\nelse: print('done')", "pairs"),
        consumer=("return list(inverses(xs)), any(odd(xs)), 2 in odd(xs), [*pairs(1, b=2)][0]", "inverses odd odd"),
        generator_expression=("return max(x + k for x in odd(xs))", "odd"),
        comprehension=("return [x + k for x in odd(xs)]", "odd"),
        later_clause=("return [y for x in xs for y in pairs(x)]", "pairs"),
        enumerate=("for i, x in enumerate(odd(show(xs))): print(i, x)", "enumerate odd"),
        returned=("for x in scaled(xs, k):\n    k = xs = 0\n    print(x)", "scaled"),
        chain=("for x in scaled(odd(inverses(xs)), k): print(x)", "inverses odd scaled"),
        returned_inside_a_chain=("return list(odd(scaled(xs, 3)))", "odd scaled"),
        same_stage_twice=("return list(inverses(inverses(xs)))", "inverses inverses"),
        expression_in_a_chain=("return list(odd(x + k for x in show(xs)))", "odd"),
        yield_from=("for x in both(xs): print(x)", "both"),
        yield_from_a_stage=("return list(passed_on(odd(xs)))", "odd passed_on"),
        arguments_in_order=("return next(pairs(show(1), show(2)), show(3))", "pairs"),
        unseen_argument=("for x in pairs(os.getcwd() and k): print(x)", "pairs"),
        error_in_a_chain=("for x in scaled(odd(inverses([1, 0])), k): print(x)", "inverses odd scaled"),
        error_through_yield_from=("return list(both([0]))", "both"),
        error_in_returned=("return list(scaled([None], k))", "scaled"),
        error_in_opening=("return list(scaled(k, k))", "scaled"),
        lifetime=("for x in pairs(1, Noisy('b')): break\nprint('after')", "pairs"),
        lifetime_of_capture=("for x in scaled([], Noisy('k')): pass\nelse: print('after')", "scaled"),
        lifetime_in_a_chain=("print(any(odd(pairs(1, Noisy('b')))))", "odd pairs"),
    ),
)
def test_fires(body, names):
    assert inlined(fires(program(body), "inline")) == names.split()


@pytest.mark.parametrize(
    "generator, body, reason",
    rows(
        unseen_call=("yield os.getcwd() and 1", "return list(g(xs))", "look at its frame"),
        escapes=("yield 1", "it = g(xs)\nreturn next(it)", "does not go straight into"),
        yields_in_try=("try: yield 1\nfinally: print('done')", "return list(g(xs))", "yields inside"),
        returns_a_value=("yield 1\nreturn 2", "return list(g(xs))", "returns a value"),
        delegates_to_anything=("yield from xs", "return list(g(xs))", "would have to close"),
        recursive=("if xs: yield from g(xs[1:])\nyield 1", "return list(g(xs))", "recursive"),
        big_body=("yield 1", "for x in g(xs):\n" + "    print(x + x)\n" * 50, "too big to copy"),
    ),
)
def test_declines(generator, body, reason):
    source = f"import os\ndef g(xs):\n{textwrap.indent(generator, '  ')}\ndef f(xs):\n{textwrap.indent(body, '  ')}"
    declines(source + "\nprint(f([1, 2]))", "inline", reason)


@pytest.mark.parametrize(
    "stage",
    rows(
        used_twice="def g(xs):\n    for x in xs: yield x\n    for x in xs: yield -x",
        left_unfinished="def g(xs):\n    for x in xs: break\n    print('left')\n    yield x if 0 else 1",
        drained_in_a_loop="def g(xs):\n    for _ in 'ab':\n        for x in xs: yield x",
    ),
)
def test_a_generator_that_a_stage_does_more_with_is_made(stage):
    assert "pairs" not in inlined(assert_same(program("return list(g(pairs(1, Noisy('b')))) and 0", stage)))


@pytest.mark.parametrize(
    "patch",
    rows(
        rebound="globals()['inverses'] = lambda xs: iter([5])",
        new_code="inverses.__code__ = odd.__code__",
        deleted="del globals()['inverses']",
        outer_rebound="globals()['scaled'] = lambda xs, k: [type(xs).__name__]",
    ),
)
@pytest.mark.parametrize("items", ["scaled(odd(inverses(xs)), k)", "both(xs)"])
def test_patching_in_mid_loop_takes_effect(patch, items):
    fires(program(f"for turn in 1, 2:\n    for x in {items}:\n        print(x)\n        {patch}"), "inline")


@pytest.mark.parametrize(
    "patch",
    rows(code="odd.__code__ = inverses.__code__", name="globals()['odd'] = None", consumer="globals()['list'] = set"),
)
def test_patching_while_arguments_are_evaluated(patch):
    fires(program("return list(odd(patch(xs)))", f"def patch(xs):\n    {patch}\n    return xs"), "inline")


@pytest.mark.parametrize("ending", ["break", "1 // 0", "pass"])
def test_a_replaced_delegate_is_closed_as_yield_from_would(ending):
    calls = """
        def shared():
            try: yield 1; yield 1 // 0
            finally: print('closed')
        kept = shared()
        globals()["inverses"] = lambda xs: kept
        try: f([1], 2)
        finally: print('after')
    """
    fires(program(f"for x in both(xs): {ending}", calls=textwrap.dedent(calls)), "inline")


def test_no_generator_is_made():
    body = "for x in scaled(odd(inverses(xs)), k): print(x)"
    found = namespace(program(body, calls=""))
    entered = []
    sys.setprofile(lambda frame, event, _: entered.append(frame.f_code.co_name) if event == "call" else None)
    try:
        found["f"]([1, 2], 2)
    finally:
        sys.setprofile(None)
    assert not {"scaled", "odd", "inverses", "<genexpr>"} & {*entered}
