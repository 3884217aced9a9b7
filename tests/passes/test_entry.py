"""`entry`, and what `signatures` makes of the same plans."""

import inspect
import textwrap

import pytest

from cellopt.options import Options
from cellopt.pipeline import optimize
from tests.oracle import assert_same
from tests.passes.checks import applied, declines, fires, namespace, rows

ENTRIES = dict(
    indexes="if len(args) != 2: raise TypeError('two')\n    a = args[0]\n    b = args[1]",
    conditional_default="if len(args) > 2: raise TypeError\n    a = args[0]\n    b = args[1] if len(args) > 1 else 5",
    shifts="args = list(args)\n    a = args.pop(0)\n    b = args.pop(0) if args else None",
    keywords="a = kwargs.pop('a', 1)\n    b = kwargs.get('b')",
    renamed_keyword="a, = args\n    b = kwargs.pop('c', 2)\n    if kwargs: raise TypeError(kwargs)",
)
OTHER_ENTRIES = dict(
    complex_default="a = args[0]\n    n = len(args)\n    b = args[1] if n > 1 else print('default', a)",
    list_is_used_later="rest = list(args)\n    a = rest.pop(0)\n    b = rest",
    captured="a = args[0] if len(args) else 0\n    b = [lambda: a][0]()",
    position_or_keyword="a = args[0]\n    b = args[1] if len(args) > 1 else kwargs.get('b', 0)",
    keywords_together="a = kwargs.get('a')\n    b = 1 if 'b' in kwargs and 'c' in kwargs else 0",
    left_unbound="a = args[0]\n    if len(args) > 1: c = args[1]\n    b = c if a == 2 else 0",
    far_by_a_slice="a = args[0]\n    b = len(args[5:]) > 6",
    far_bound="a = args[0]\n    b = True if len(args) > 20 else False",
)
CALLS = """
for args in [(), (1,), (1, 2), (1, 2, 3), range(30)]:
    for kwargs in [{}, {'b': 7}, {'c': 8}, {'b': 7, 'c': 8}]:
        try: print(f(*args, **kwargs))
        except Exception as error: print(%s)
"""


def function(entry, shown="repr(error), error.__traceback__.tb_next.tb_lineno"):
    return f"def f(*args, **kwargs):\n    {entry}\n    return a, b\n" + CALLS % shown


@pytest.mark.parametrize(
    "entry",
    rows(
        already_one_unpack="a, b = args",
        after_an_effect="print('first')\n    a = args[0]\n    b = args[1]",
        len_is_local="len = max\n    a = b = len(args)",
    ),
)
def test_declines(entry):
    declines(function(entry), "entry")


@pytest.mark.parametrize("entry", rows(**ENTRIES, **OTHER_ENTRIES))
def test_fires(entry):
    fires(function(entry), "entry")


def test_patched_len_takes_effect():
    fires(function(ENTRIES["indexes"]) + "len = lambda items: print('patched') or 2\nprint(f(1, 2, 3))", "entry")


@pytest.mark.parametrize("entry", rows(**{name: text for name, text in ENTRIES.items() if name != "keywords"}))
def test_signatures_gives_real_parameters(entry):
    fires(function(entry, "'wrong'"), "signatures", rewrite_signatures=True)
    declines(function(entry), "signatures")


@pytest.mark.parametrize("entry", rows(**OTHER_ENTRIES))
def test_signatures_keeps_every_valid_call(entry):
    assert_same(function(entry, "'wrong'"), rewrite_signatures=True)


@pytest.mark.parametrize(
    "entry, call",
    rows(
        keyword_in_place_of_an_argument=("a = args[0] if args else kwargs['path']", "path=1"),
        keyword_that_is_only_indexed=("a, = args\n b = kwargs['mode'] if kwargs else 'r'", "1, mode='w'"),
        keyword_in_an_assert=("assert args or 'x' in kwargs\n a = args[0] if args else 0", "x=1"),
        a_second_valid_count=("if len(args) > 2: assert len(args) == 16\n a = args[0]\n b = args[1]", "*range(16)"),
        a_second_count_after_a_slice=(
            "if args[2:]: assert len(args[6:]) > 6\n a = args[0]\n b = args[1]",
            "*range(13)",
        ),
        error_is_the_answer=("if not args: raise KeyError('empty')\n a, = args", ""),
        argument_stays_in_args=("a, = args\n print(0)\n a = None", "Noisy()"),
        keyword_is_given_away=("a = kwargs.pop('v', 1)\n print(0)\n a = None", "v=Noisy()"),
    ),
)
def test_signatures_declines_where_a_valid_call_would_change(entry, call):
    source = "class Noisy:\n def __del__(self): print('released')\n"
    source += f"def f(*args, **kwargs):\n {entry}\n print(a)\nf({call})"
    declines(source, "signatures", rewrite_signatures=True)


def test_wrapper_stays_general_in_a_module_that_patches_defaults():
    source = (
        DECORATOR % ("wrapper.target = function", "a, total") + "target.target.__defaults__ = (5,)\nprint(target(1))"
    )
    declines(source, "signatures", rewrite_signatures=True)


def test_arity_checked_by_assert():
    entry = "assert 1 <= len(args) <= 2, 'count'\n    a = args[0]\n    b = args[1] if args[1:] else 5"
    source = function(entry, "'wrong'")
    fires(source, "signatures", rewrite_signatures=True)
    assert str(inspect.signature(namespace(source, rewrite_signatures=True)["f"])) == "(a, b=5, /, **kwargs)"
    without_asserts = optimize(source, compile(source, "", "exec", optimize=1), Options(rewrite_signatures=True), 1)
    assert not applied(without_asserts, "signatures")


@pytest.mark.parametrize(
    ("body", "is_specialised"),
    rows(
        loop_may_not_run=("for _ in range(n): CALL", False),
        while_may_not_run=("while n: return CALL", False),
        loop_is_left_first=("while True:\n if n: break\n return CALL", False),
        one_branch=("if n: return CALL", False),
        short_circuit=("return n and CALL", False),
        one_case=("match n:\n case 1: return CALL", False),
        error_before_the_call=("try:\n 1 / n\n return CALL\nexcept ZeroDivisionError: pass", False),
        both_branches=("if n: return CALL\nelse: print(CALL)", True),
        endless_retry=("while True:\n try: return CALL\n except OSError: pass", True),
        retry_then_raise=("for _ in range(n):\n try: return CALL\n except OSError: pass\nraise OSError", True),
        cleans_up=("try:\n print(n)\n return CALL\nfinally: print(n)", True),
    ),
)
def test_wrapper_must_call_its_target_on_every_path(body, is_specialised):
    lines = textwrap.indent(body.replace("CALL", "function(*args, **kwargs)"), "  ")
    source = f"def wrap(function, n):\n def wrapper(*args, **kwargs):\n{lines}\n return wrapper\n"
    source += "wrap(lambda a: a, 1)(2)"
    (fires if is_specialised else declines)(source, "signatures", rewrite_signatures=True)


def test_method_that_passes_its_arguments_to_super():
    source = "class A(dict):\n def __init__(self, *args, **kwargs): super().__init__(*args, **kwargs)\nprint(A(a=1))"
    declines(source, "signatures", rewrite_signatures=True)


def test_signature_of_a_method():
    source = f"class C:\n  def f(self, *args):\n    {ENTRIES['conditional_default']}\n    return a, b"
    assert str(inspect.signature(namespace(source, rewrite_signatures=True)["C"].f)) == "(self, a, b=5)"


DECORATOR = """
def logged(function):
    def wrapper(*args, **kwargs):
        %s
        return function(*args, **kwargs)
    return wrapper
@logged
def target(%s): return total
print(target(1, total=2))
"""


@pytest.mark.parametrize(
    "extra, parameters, expected",
    rows(
        specialised=("pass", "a, total", "(a, total)"),
        looks_at_its_arguments=("print(args)", "a, total", "(*args, **kwargs)"),
        target_can_change=("nonlocal function; function = function", "a, total", "(*args, **kwargs)"),
        target_has_defaults=("pass", "a, total=1", "(*args, **kwargs)"),
        name_is_taken=("total = 1; [lambda: total].pop(); total = 2", "a, total", "(*args, **kwargs)"),
    ),
)
def test_wrapper(extra, parameters, expected):
    source = DECORATOR % (extra, parameters)
    assert_same(source, rewrite_signatures=True)
    assert str(inspect.signature(namespace(source, rewrite_signatures=True)["target"])) == expected


@pytest.mark.parametrize("step", rows(itself="wrapper.target = target", by_a_call="update_wrapper(wrapper, target)"))
def test_a_function_whose_owner_may_give_it_attributes_is_not_shared(step):
    source = f"from functools import *\ndef wrap(target):\n def wrapper(): pass\n {step}\n return wrapper"
    wrap = namespace(source, rewrite_signatures=True)["wrap"]
    assert wrap(min) is not wrap(max)


def test_escaping_closures_lose_their_cells_only_on_request():
    source = "def adder(n): return lambda x: x + n\ndef constant():\n    def one(): return 1\n    return one"
    found, plain = namespace(source, rewrite_signatures=True), namespace(source)
    assert found["adder"](1).__closure__ is None
    assert found["adder"](1)(2) == 3
    assert found["constant"]() is found["constant"]()
    assert plain["adder"](1).__closure__
    assert plain["constant"]() is not plain["constant"]()
