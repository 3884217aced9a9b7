"""While an unseen call runs, its caller's frame holds every variable that plain Python's would."""

import pytest

from cellopt import versions
from tests.contract import outside
from tests.contract.running import assert_rewritten, both_ways, program, run
from tests.oracle import assert_same
from tests.passes.checks import declines, fires, rows

ADD = "def add(x): return x + k\n"
EACH = "def each(items, block):\n    for item in items:\n        block(item)"


def views(code):
    outside.views.clear()
    _, error = run(code)
    assert error is None
    return [*outside.views]


@pytest.mark.parametrize(
    "body",
    rows(
        unread_variable="unread = [k]\ntotal = max(x * k for x in xs)\noutside.look()",
        underscore="_, _kept = xs[:2]\nany(x > k for x in xs)\noutside.look()",
        constant="rate = 3\ntotal = max(x * rate for x in xs)\noutside.look()",
        local_function=ADD + "total = add(1)\noutside.look()",
        lambda_in_a_variable="add = lambda x: x + k\ntotal = add(1)\noutside.look()",
        function_on_a_cold_path=ADD + "total = add(1)\nif total > 2: outside.look()",
        function_in_a_handler=ADD + "total = add(1)\ntry: xs[9]\nexcept IndexError: outside.look()",
        function_in_a_finally=ADD + "try: return add(1)\nfinally: outside.look()",
        function_from_the_last_turn="for x in xs:\n    outside.look()\n    def add(y): return x + k\n    k = add(y=0)",
        function_at_a_handlers_type="any(x for x in xs)\ntry:\n    def add(x): return x + k\n    add(xs[9])\n"
        "except outside.look(IndexError): pass",
        box_at_a_loops_target="for {}[outside.look()] in (x for x in xs):\n    box = [0]\n    box[0] += k",
        function_not_yet_defined="outside.look()\n" + ADD + "return add(1)",
        box="box = [0]\ndef bump(): box[0] += k\nbump()\noutside.look()\nbump()\noutside.look()",
        dict_box="state = {'n': 0}\ndef bump(): state['n'] += k\nbump()\noutside.look()",
        generator_in_a_variable="doubled = (x * k for x in xs)\ntotal = max(doubled)\nany(x for x in xs)\n"
        "outside.look()",
        nonlocal_variable="n = 0\ndef bump():\n    nonlocal n\n    n += k\nbump()\noutside.look()",
        loop_variable="return any(outside.look(x > k) for x in xs)",
        two_loop_variables="return max(outside.look(x * y) for x in xs for y in xs if outside.look(y))",
        loop_variable_in_a_later_iterable="return max(y for x in xs for y in outside.look([x, k]))",
        nested_generators="return max(max(outside.look(x * y) for y in xs) for x in xs)",
        lambda_parameter="return list(map(lambda item: outside.look(item + k), xs))",
        key="return max(xs, key=lambda item: outside.look(item % k))",
        reduce="return functools.reduce(lambda total, item: outside.look(total + item * k), xs, 0)",
        walrus="any((last := x) > k for x in xs)\noutside.look()",
        body_of_a_fused_loop="for y in (x * k for x in xs):\n    outside.look()",
        argument_of_a_consumer="return next((x for x in xs if x > k), outside.look())",
        lifted_function="def show(n):\n    outside.look(k)\n    return n\nreturn show(1), show(2)",
        recursive_lifted_function="def walk(n):\n    outside.look(k)\n    return n and walk(n - 1)\n"
        "any(x for x in xs)\nwalk(2)",
        generator_function="def items():\n    for x in xs: yield outside.look(x * k)\n"
        "return max(items()), any(x for x in xs)",
        decorator=ADD + "total = add(1)\n@outside.look\ndef other(): pass",
        deleted_variable="n = [k]\ntotal = max(x * k for x in xs)\ndel n\noutside.look()",
    ),
)
def test_callee_finds_every_variable(body):
    want, got = map(views, both_ways(program(body)))
    assert want and len(got) == len(want)
    for wanted, found in zip(want, got, strict=True):
        assert {name: found.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(
    "body",
    rows(
        generator="max(x * k for x in xs)",
        generator_left_early="any(x > 1 for x in xs)",
        function="def add(x):\n    y = x + k\n    return y\nadd(1)",
        lambda_in_map="list(map(lambda item: item + k, xs))",
        loop_left_by_break="for y in (x * k for x in xs): break",
        left_by_an_error="try: max(k // x for x in xs)\nexcept ZeroDivisionError: pass",
        module_function="each(xs, lambda x: x + k)",
    ),
)
def test_variables_of_finished_inlined_code_are_gone(body):
    [want], [got] = map(views, both_ways(program(body + "\noutside.look()", EACH)))
    assert {name: value for name, value in got.items() if name.isidentifier()} == want


@pytest.mark.parametrize(
    "call",
    rows(
        logs="logging.getLogger('sample').debug('%s', total)",
        warns="if total < 0: warnings.warn('negative', stacklevel=2)",
        queries="if total < 0: xs.query('x > @k')",
    ),
)
@pytest.mark.parametrize(
    "work, rewrite",
    rows(generator=("total = max(x * k for x in xs)", "fuse"), function=(ADD + "total = add(1)", "inline")),
)
def test_an_owner_that_counts_frames_is_optimized(call, work, rewrite):
    fires(program(f"{work}\n{call}\nreturn total"), rewrite)


@pytest.mark.parametrize(
    "body",
    rows(
        looked_up=ADD + "return add(x=1), outside.lookup('add(5)'), add(x=2)",
        code=ADD + "a = add(1)\noutside.patch('add', '__code__', (lambda x: x * k * 9).__code__)\nreturn a, add(x=1)",
        defaults="def add(x=1): return x + k\na = add()\noutside.patch('add', '__defaults__', (7,))\nreturn a, add()",
        keyword_defaults="def add(*, x=1): return x + k\na = add()\noutside.lookup('add').__kwdefaults__['x'] = 7\n"
        "return a, add()",
        in_a_loop=ADD + "for x in xs:\n    print(add(x=x))\n"
        "    outside.patch('add', '__code__', (lambda x: x * k * 9).__code__)",
        same_object_each_time=ADD + "return add(x=1), outside.lookup('add') is outside.lookup('add')",
        cell_is_shared=ADD + "found = outside.lookup('add')\nk = 10\nreturn add(x=1), found(1)",
    ),
)
def test_a_function_that_has_to_exist_is_inlined_and_can_be_patched(body):
    """The calls have keywords, since one without is quicker than a guard, and stays."""
    fires(program(body), "inline")


@pytest.mark.parametrize(
    "body",
    rows(
        owner_has_the_name="x = 'own'\nreturn list(outside.lookup('x') for x in xs), x",
        parameter_has_the_name="return list(map(lambda k: outside.lookup('k'), xs)), k",
        two_generators_have_the_name="return list((outside.lookup('x'), "
        "max(outside.lookup('x') for x in [7])) for x in xs)",
        owner_looks_while_a_generator_waits="x = 'own'\nfor y in (x * k for x in xs): print(outside.lookup('x'))",
        hides_a_global="for y in (rate * k for rate in xs): print(outside.lookup('rate'))",
        hides_a_builtin="for y in (len * k for len in xs): print(outside.lookup('len'))",
        owner_binds_the_name_later="for y in (outside.look(abs) for abs in xs): print(outside.lookup('abs'))\nabs = 1",
        function_around_a_local_class="def helper(): pass\nclass Local:\n    def run(self):\n"
        "        return helper, any(outside.has('helper') for x in [1])\nreturn Local().run()[1]",
        parameter_of_a_function_that_has_returned="def scaled(items): return (item * k for item in items)\n"
        "for y in scaled(xs[:]): print(outside.has('items'))",
        metaclass_of_a_global_class="global Model\ndef add(x): return x + k\nadd(1)\n"
        "class Model(metaclass=outside.caller_names): pass\nreturn 'add' in Model",
        lambda_that_a_class_mentions="rule = lambda: k\nclass Local: get = rule\n"
        "return list(outside.has('rule') for x in xs)",
        owner_hides_a_global="rate = 'own'\nreturn list(outside.lookup('rate') for x in xs), rate",
        owner_hides_a_builtin="abs = 'own'\nreturn list(outside.lookup('abs') for x in xs), abs",
        owners_function_hides_a_global="def rate(): return k\nreturn list(outside.lookup('rate') for x in xs), rate()",
        lifted_function_gets_more="rate = [k]\ndef get(): return rate[0]\n"
        "def show(): return get(), outside.lookup('rate')\nreturn show()",
    ),
)
def test_names_that_clash_or_hide_mean_what_they_did(body):
    assert_rewritten(assert_same(program("any(z for z in xs)\n" + body, "rate = 'global'")))


@pytest.mark.skipif(versions.COMPREHENSIONS_HAVE_FRAMES, reason="the comprehension does not share its owner's frame")
def test_a_callee_of_inlined_code_never_finds_what_a_comprehension_hides():
    body = "x = 'own'\nreturn [any(outside.value_or('x', item) != item for y in 'a') for x, item in zip(xs, xs)]"
    assert_rewritten(assert_same(program("any(z for z in xs)\n" + body)))


def test_after_a_star_import_any_name_may_hide():
    body = "for y in (pi * k for pi in xs): print(outside.lookup('pi'))"
    fires(program(body, "from math import *"), "fuse")


def test_a_clash_is_explained():
    declines(program("x = 'own'\nreturn list(outside.lookup('x') for x in xs), x"), "fuse", "its owner has that name")
