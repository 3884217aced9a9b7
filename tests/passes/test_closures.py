"""`lift`, `sink`, `dead`, `constants` and `defaults`: the passes for functions that are not inlined."""

import gc
import weakref

import pytest

from tests.passes.checks import cells_made_on_entry, declines, fires, namespace, rows
from tests.passes.test_inline import program


@pytest.mark.parametrize(
    "rewrite, body",
    rows(
        lift_escapes=("lift", "def g(n): return n and g(n - 1) + k\nreturn [g][0](2)"),
        lift_generator=("lift", "def g():\n    yield os.getcwd() and k\nreturn list(g())"),
        lift_unbound=("lift", "def g(): return os.getcwd() and y\ng()\ny = 1"),
        lift_captures_nothing=("lift", "def g(): return bool(os.getcwd())\nreturn g()"),
        sink_always_escapes=("sink", "def g(): return k\nxs.append(g)\nreturn xs[-1]()"),
        sink_shared_cell=(
            "sink",
            "if k:\n    a, b = (lambda: k), (lambda: k)\n    return a.__closure__[0] is b.__closure__[0]",
        ),
        sink_in_a_loop=("sink", "def g(): return k\no = []\nfor x in xs:\n    o.append(g)\nreturn o[0] is o[1]"),
        constants_by_default=("constants", "n = 1\nreturn [lambda: n][0]()"),
        dead_visible=("dead", "def g(): return k\nreturn bool(os.getcwd())"),
        defaults_escapes=("defaults", "return [lambda x: x + k][0](1)"),
    ),
)
def test_declines(rewrite, body):
    declines(program(body), rewrite)


@pytest.mark.parametrize(
    "rewrite, body",
    rows(
        lift_recursive=("lift", "def g(n):\n    if n < 1: return k\n    return g(n - 1) + g(n - 2)\nreturn g(5)"),
        lift_error=("lift", "def g(n):\n    if n < 1: return k // n\n    return g(n - 1)\nreturn g(5)"),
        lift_mutual=("lift", "def a(n): return n and b(n - 1)\ndef b(n): return a(n) + k\nreturn a(3)"),
        lift_keeps_its_frame=(
            "lift",
            "def g(a, b=1): return os.getcwd() and a + b + k\nk = 5\nreturn g(b=2, a=1), g(1)",
        ),
        lift_with_nonlocal=("lift", "n = 0\ndef g(d):\n    nonlocal n\n    n += k\n    if d: g(d - 1)\ng(3)\nreturn n"),
        sink=("sink", "def g(): return k\nif k > 5: return g()\nif k: xs.append(g)\nreturn xs[-1].__qualname__, g()"),
        dead=("dead", "def _unused(a=print('default')): return k\nreturn k"),
        sink_one_object=("sink", "def g(): return k\nif k: xs.append(g)\nif k > 1: return xs[-1] is g"),
        sink_then_patched=("sink", "def g(a=1): return a\nif k: g.__defaults__ = (9,)\nreturn g()"),
        sink_before_an_unseen_call=("sink", "def g(): return k\nif k > 1: os.getcwd()\nreturn g()"),
        defaults=("defaults", "return sorted(xs, key=lambda x: x % k)"),
        defaults_method=("defaults", "xs.sort(key=lambda x: k // (x - 3))"),
    ),
)
def test_fires(rewrite, body):
    fires(program(body), rewrite)


@pytest.mark.parametrize(
    "body",
    rows(
        lift="def g(n): return n and g(n - 1) + k\nreturn g(2)",
        sink="def g(): return k, xs\nif k: return 1\nreturn g",
        defaults="return sorted(xs, key=lambda x: x % k)",
    ),
)
def test_owner_has_no_cells(body):
    assert not cells_made_on_entry(namespace(program(body))["f"])


def test_an_error_passes_a_map_in_a_variable_whose_lambda_has_no_cells():
    body = "n = 2\nitems = map(lambda x: x * n, xs)\nreturn max(x for x in xs), list(items), n // 0"
    fires(program(body), "fuse", rewrite_signatures=True)


def test_constants_take_the_place_of_cells_on_request():
    source = program("n = -1, 'a'\nreturn [lambda: n][0]()")
    fires(source, "constants", rewrite_signatures=True)
    assert not cells_made_on_entry(namespace(source, rewrite_signatures=True)["f"])


@pytest.mark.parametrize(
    "body",
    rows(
        rebound="n = 1\ng = [lambda: n]\nn = 2\nreturn g[0]()",
        mutable="n = []\nreturn [lambda: n][0]()",
        unbound="if k > 5: n = 1\nreturn [lambda: n][0]()",
        in_escaping_generator="n = 1\nreturn list(zip(x + n for x in xs))",
        decorated="n = 1\n@staticmethod\ndef g(): return n\nreturn g()",
    ),
)
def test_constants_declines(body):
    declines(program(body), "constants", rewrite_signatures=True)


def test_boxed_variable_names_the_assignment_to_blame():
    result = declines("def f():\n    n = 1\n    def peek(): return n\n    n = 2\n    return peek", "constants")
    assert "`n` stays in a cell: assigned on line 4, after `peek` captures it on line 3" in result.decisions[0].reason


def test_unbounded_recursion_still_raises():
    function = namespace("def f(k):\n    def g(n): return g(n + k)\n    return g(0)")["f"]
    with pytest.raises(RecursionError):
        function(1)


@pytest.mark.parametrize("body", ["return lambda x: x", "def same(x): return x\n    return same"])
def test_shared_function_does_not_keep_its_globals_alive(body):
    found = namespace(f"class Held: pass\ndef make():\n    {body}", rewrite_signatures=True)
    assert found["make"]() is found["make"]()
    held = weakref.ref(found["Held"])
    del found
    gc.collect()
    assert held() is None
