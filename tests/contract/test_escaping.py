"""A closure that escapes is a fresh function, and every variable that it captures keeps its cell and its name."""

import pytest

from tests.oracle import assert_same
from tests.passes.checks import applied, declines, fires, namespace, rows

READ = "from tests.contract.outside import globals_read_by as read\n"
DESCRIBE = """
made, again = f([1, 2], 2), f([1, 2], 2)
cells = dict(zip(made.__code__.co_freevars, made.__closure__ or ()))
print(made is again, made.__qualname__, made.__defaults__, made.__kwdefaults__, made())
print({name: cell.cell_contents for name, cell in cells.items()})
"""


def program(body):
    return "def f(xs, k):\n    any(x > k for x in xs)\n    " + body.replace("\n", "\n    ") + DESCRIBE


@pytest.mark.parametrize(
    "body",
    rows(
        nothing_captured="return lambda: 1",
        parameter="return lambda: k",
        number="rate = 3\nreturn lambda: rate * k",
        string_and_none="unit, missing = 'cm', None\ndef get(): return unit, missing\nreturn get",
        also_inlined="rate = 3\ndef get(): return rate\nget()\nreturn get",
        on_a_cold_path="rate = 3\ndef get(): return rate * k\nif get() > 1: return get",
        box="box = [0]\ndef bump():\n    box[0] += k\n    return box[0]\nbump()\nreturn bump",
        another_function="def inner(): return k\ndef get(): return inner()\nreturn get",
        made_by_inlined_code="def make(rate): return lambda: rate * k\nreturn make(3)",
        made_in_a_generator="return next((lambda: x * k) for x in xs)",
        argument_that_inlining_drops="return lambda: (lambda unread: 1)(k)",
        in_a_variable_that_is_no_longer_read="get = lambda: (lambda unread: 1)(k)\nreturn [get][0]",
        import_that_inlining_drops="import math\ndef get():\n    def unused(): return math\n    return 1\nreturn get",
        only_passed_on="rate = 3\nreturn lambda: (lambda: rate)()",
        with_defaults="rate = 3\ndef get(a=1, *, b=k): return a + b + rate\nreturn get",
    ),
)
def test_keeps_every_cell(body):
    assert applied(assert_same(program(body)), "fuse")


@pytest.mark.parametrize(
    "body",
    rows(
        at_once="return read(RULE)",
        in_a_variable="rule = RULE\nreturn read(rule)",
        called_too="rule = RULE\nreturn rule(row=xs), read(rule)",
        on_a_cold_path="rule = RULE\nif rule(xs): return read(rule)",
        chosen="return read((RULE) if k else None)",
        in_a_list="rules = []\nrules.append(RULE)\nreturn read(*rules)",
        through_a_function_of_the_module="return forward(RULE)",
        to_a_parameter="return reader(RULE)",
    ),
)
def test_a_lambda_that_reaches_unseen_code_keeps_its_bytecode(body):
    body = body.replace("RULE", "lambda row: any(cell >= k for cell in row)").replace("\n", "\n ")
    source = f"{READ}def forward(rule): return read(rule)\ndef f(xs, k, reader):\n max(x for x in xs)\n {body}\n"
    assert applied(assert_same(source + "print(f([1, 2], 2, read))"), "fuse")


def test_so_does_one_that_the_top_level_passes_by_name():
    source = READ + "rule = lambda row: any(cell for cell in row)\n"
    fires(source + "print(rule([1]))", "fuse")
    declines(source + "print(read(rule))", "fuse", "may read its bytecode")


def test_writing_to_a_cell_reaches_the_closures_that_share_it():
    first, second = namespace("def f(xs):\n rate = 3\n any(x for x in xs)\n return lambda: rate, lambda: -rate")["f"](
        []
    )
    first.__closure__[0].cell_contents = 5
    assert (first(), second()) == (5, -5)


def test_a_constant_takes_the_place_of_its_cell_only_with_rewrite_signatures():
    source = "def f():\n rate = 3\n return lambda x: x * rate"
    assert namespace(source)["f"]().__code__.co_freevars == ("rate",)
    assert namespace(source, rewrite_signatures=True)["f"]().__closure__ is None
