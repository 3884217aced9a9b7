import pytest

from tests.passes.checks import declines, fires, namespace, rows

EACH = """
def each(items, block):
    for item in items:
        block(item)
"""


def program(body, setup=""):
    lines = "\n".join("    " + line for line in body.strip("\n").split("\n"))
    return f"import os\nfrom functools import reduce\n{setup}\ndef f(xs, k):\n{lines}\nprint(f([1, 2, 3], 2))\n"


@pytest.mark.parametrize(
    "body, reason",
    rows(
        unseen_call=("def g(): return os.getcwd() and k\nreturn g()", "look at its frame"),
        wrong_call=("def g(a): return a + k\nreturn g()", "do not fit"),
        escapes=("def g(): return k\nreturn [g, xs][1]", "escapes"),
        rebound=("def g(): return k\ng = len\nreturn g(xs)", "also bound"),
        decorated=("@staticmethod\ndef g(): return k\nreturn g()", "decorated"),
        own_variable_unbound=("def g():\n    if k > 5: y = 1\n    return y\nreturn g()", "may be unbound"),
        raises_into_a_handler=("def g(): raise KeyError(k)\ntry: g()\nexcept KeyError as e: return e", "dearer"),
        bare_raise=("def g(): raise\nreturn g()", "re-raises"),
        too_big=("def g():\n" + "    xs.append(k + k)\n" * 100 + "return g()", "too big"),
        yields_in_try=("def g():\n    try: yield k\n    finally: print('done')\nreturn next(g())", "yields inside"),
        global_is_hidden=("def g():\n    global k\n    return k\nreturn g()", "hidden"),
    ),
)
def test_declines(body, reason):
    declines(program(body), "inline", reason)


@pytest.mark.parametrize(
    "body",
    rows(
        expression="def g(x): return x * k\nreturn g(1) + g(xs[1])",
        lambda_="g = lambda x, y=k: x * y\nreturn g(1), g(y=3, x=2)",
        defaults_run_once="def g(a=[]):\n    a.append(k)\n    return len(a)\nreturn g(), g()",
        early_returns="def g(n):\n    for x in xs:\n        for y in xs:\n            if x * y == n: return x\n"
        "return g(6), g(7)",
        nonlocal_="n = 0\ndef g():\n    nonlocal n\n    n += k\n    return n\nreturn n + g() + n + g()",
        handlers="def g(x):\n    try: return k // x\n    except ZeroDivisionError as e: return str(e)\n"
        "    finally: print(x)\n"
        "return g(0), g(1)",
        caught_inside="def g():\n    try: k // 0\n    except Exception as e: return e\nraise g()",
        swallowed="def g(x):\n    try: return xs[x] // x\n    except IndexError: return k\nreturn g(9), g(0)",
        swallowed_by_owner="def g(x): return k // x\ntry: g(0)\nexcept ZeroDivisionError: k = []\n"
        "try: g(1)\nexcept KeyError: pass",
        error="def g(x): return k // x\ndef h(x): return g(x) + 1\nreturn h(0)",
        packs="def g(*args, **kwargs): return args, kwargs, k\nreturn g(1, 2, z=3)",
        closure_for_each_call="def g(x): return lambda: x\nreturn [h() for h in [g(x=1), g(x=2)]]",
        generator="def g():\n    yield k\n    for x in xs: yield x\nfor y in g():\n    if y > 2: break\n"
        "return y, tuple(g())",
        generator_delegates="def g():\n    yield from (x + k for x in xs)\n    yield from range(k)\nreturn list(g())",
        map_filter="return list(map(lambda x: x * k, filter(lambda x: x > 1, xs)))",
        map_ends_on_stop_iteration="it = iter('a')\nreturn list(map(lambda x: next(it), xs))",
        through_a_variable="big = filter(lambda x: x > 1, xs)\nk = 0\nreturn max(map(lambda x: x + k, big))",
        reduce="return reduce(lambda a, x: a * x + k, xs), reduce(lambda a, x: a + x, xs, k)",
        reduce_of_nothing="return reduce(lambda a, x: a + x, [])",
        reduce_of_no_iterable="return reduce(lambda a, x: a + x, k)",
        key="return min(xs, key=lambda x: abs(x - k)), max([], key=lambda x: x, default=k)",
        module_function="out = []\neach(xs, lambda x: out.append(x * k))\nreturn out",
    ),
)
def test_fires(body):
    fires(program(body, EACH), "inline")


@pytest.mark.parametrize(
    "patch",
    rows(
        rebound="globals()['each'] = lambda a, b: print(b.__qualname__)",
        new_code="each.__code__ = (lambda a, b: print('new')).__code__",
        deleted="del each",
    ),
)
def test_patching_a_module_function_takes_effect(patch):
    fires(EACH + f"def f(xs):\n    each(xs, lambda x: print(x))\nf([1])\n{patch}\nf([2])", "inline")


def test_patching_while_arguments_are_evaluated_takes_effect():
    source = """
        class Patch:
            def __neg__(self):
                each.__code__ = (lambda a, b: print('new')).__code__
        def f():
            each([-Patch()], lambda x: print(x))
        f()
    """
    fires(EACH + source.replace("\n        ", "\n"), "inline")


def test_coroutine_is_inlined_where_it_is_awaited():
    source = """
        class Pause:
            def __await__(self): yield
        async def f(k, pause):
            async def g(x):
                await pause
                return x // k
            return await g(4)
        for k in 2, 0:
            running = f(k, Pause())
            running.send(None)
            try: running.send(None)
            except StopIteration as stop: print(stop.value)
    """
    fires(source, "inline")


def test_accumulator_becomes_a_plain_local():
    found = namespace(program("n = 0\ndef g():\n    nonlocal n\n    n += k\ng()\nreturn n"))
    assert not found["f"].__code__.co_cellvars


def test_values_are_released_when_plain_python_releases_them():
    source = """
        class Noisy:
            def __del__(self): print('released')
        def f():
            def g(unused):
                print('inside')
                return 1
            if g(Noisy()):
                print('after')
        f()
    """
    fires(source, "inline")
