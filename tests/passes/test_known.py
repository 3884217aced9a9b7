"""The rows of `runtime.known` that come from other modules than `builtins`, and what their models share."""

import collections
import math
import subprocess
import sys
import types

import pytest

from cellopt.rewrite.fuse import models
from cellopt.runtime.known import ROWS
from cellopt.runtime.originals import is_original
from tests.oracle import assert_same
from tests.passes.checks import declines, fires, namespace, rows
from tests.passes.test_draining import NOISY
from tests.passes.test_fuse import in_function

SETUP = f"""
import collections, functools, itertools, math, types
from collections import deque
from fractions import Fraction
from itertools import takewhile
from math import prod
from unittest import mock
{NOISY}
class Loud:
    def __init__(self, value): self.value = value
    def __del__(self): print("released", self.value)
    def __rmul__(self, other): return print("multiplied", self.value) or other * self.value
    def __imul__(self, other): raise AssertionError
    def __lt__(self, other): return print("compared") or self.value < other.value
def note(x): return print("next") or x
def opened(xs):
    try: yield from xs
    finally: print("closed")
"""
ARGUMENTS = ["[1, 2, 3], 2", "[], 2", "[1, None], 2", "5, 2", "Noisy(3, 1, 0), 2", "Stops(), 2"]
# The rewrite that `explain` names, what is patched, and a body that uses it.
USES = rows(
    deque=("fuse", "deque", "return deque(x + k for x in xs)"),
    deque_in_its_module=("fuse", "collections.deque", "return collections.deque(x + k for x in xs if x)"),
    deque_of_a_map=("inline", "deque", "return len(deque(map(lambda x: x + k, xs)))"),
    prod=("fuse", "prod", "return prod(x + k for x in xs)"),
    prod_from=("fuse", "math.prod", "return math.prod((x + k for x in xs), start=print('start') or 0.5)"),
    takewhile=("inline", "takewhile", "return list(takewhile(lambda x: x <= k, xs))"),
    takewhile_in_its_module=("inline", "itertools.takewhile", "return set(itertools.takewhile(lambda x: x <= k, xs))"),
    map_in_its_module=("inline", "builtins.map", "return list(builtins.map(lambda x: x + k, xs))"),
)


def program(body, arguments="[1, 2, 3], 2"):
    return in_function(body, arguments, f"import builtins{SETUP}")


def test_every_row_has_its_model_and_a_name_of_its_own():
    assert all(callable(getattr(models, known.model)) for known in ROWS if known.model)
    assert len({known.name for known in ROWS}) == len(ROWS)


@pytest.mark.parametrize("arguments", ARGUMENTS)
@pytest.mark.parametrize("rewrite, callee, body", USES)
def test_fires(rewrite, callee, body, arguments):
    fires(program(body, arguments), rewrite)


@pytest.mark.parametrize("rewrite, callee, body", USES)
def test_guard_holds(rewrite, callee, body):
    function, started = namespace(program(body, "[], 2"))["f"], []
    sys.setprofile(lambda frame, event, _: event == "call" and started.append(frame.f_code.co_name))
    try:
        function([1, 2, 3], 2)
    finally:
        sys.setprofile(None)
    assert "f" in started and {"<genexpr>", "<lambda>", "adopt"}.isdisjoint(started)


@pytest.mark.parametrize("patch", ["lambda *given, **_: [[*given[-1]][0]]", "max", "sum", "list", "None"])
@pytest.mark.parametrize("rewrite, callee, body", USES)
def test_patch_takes_effect_and_is_not_remembered(rewrite, callee, body, patch):
    holder, _, name = callee.rpartition(".")
    patched = f"""
try:
    with mock.patch.dict(vars({holder}), {name}={patch}): print(f([1, 2, 3], 2))
except TypeError as error:
    print(error)
print(f([1, 2, 3], 2))
"""
    assert_same(program(body) + patched)


@pytest.mark.parametrize("rewrite, callee, body", [use for use in USES if "." in use.values[1]])
def test_stand_in_for_a_module_is_asked_once(rewrite, callee, body):
    module = callee.partition(".")[0]
    patched = f"""
class StandIn:
    def __getattr__(self, name, real={module}): return print(name) or (lambda *given, **_: ())
globals()['{module}'] = StandIn()
print(f([1, 2, 3], 2))
"""
    fires(program(body) + patched, rewrite)


@pytest.mark.parametrize(
    "body, rewrite, reason",
    rows(
        maxlen=("return deque((x + k for x in xs), maxlen=1)", "fuse", "with these arguments"),
        positional_start=("return prod((x + k for x in xs), 2)", "fuse", "with these arguments"),
        counter=("return collections.Counter(x + k for x in xs)", "fuse", "known consumer"),
        shadowed=("prod = max\n    return prod(x + k for x in xs)", "fuse", ""),
        under_takewhile=("return list(takewhile(lambda x: x < 4, (x + k for x in xs)))", "fuse", "keeps it open"),
        takewhile_in_a_variable=("small = takewhile(lambda x: x < k, xs)\n    return list(small)", "inline", ""),
        dropwhile=("return list(itertools.dropwhile(lambda x: x < k, xs))", "inline", ""),
    ),
)
def test_declines(body, rewrite, reason):
    declines(program(body), rewrite, reason)


@pytest.mark.parametrize("start", ["1", "True", "-0.0", "2**62", "Fraction(1, 3)"])
@pytest.mark.parametrize(
    "items",
    rows(
        nothing="[]",
        floats="[0.1, 3, 0.7, True, 2**53 + 1, 2**63 - 1]",
        overflow="[2**40, 2**40, 0, 0.1, -3]",
        too_large_for_a_float="[0.5, 10**400, 1]",
        not_finite="[1e200, 1e200, 0]",
        objects="[Fraction(1, 3), 0.1, 2j]",
    ),
)
def test_prod_is_exact(items, start):
    fires(program("return repr(prod((print(x) or x for x in xs), start=k))", f"{items}, {start}"), "fuse")


@pytest.mark.parametrize(
    "body",
    rows(
        prod="print(prod(Loud(x) for x in xs))",
        deque="print(len(deque(Loud(x) for x in xs)))",
        reduce="first = Loud(0)\n    print(functools.reduce(lambda a, x: Loud(x), map(note, xs * 2), first))",
        reduce_without_a_start="print(functools.reduce(lambda a, x: Loud(x), (note(x) for x in xs * 2)).value)",
        max="print(max(Loud(x % k) for x in xs).value)",
        rejected_item="print(len(list(takewhile(lambda x: x.value < k, map(Loud, xs)))))",
        loop="for x in takewhile(lambda x: x < k, opened(xs)): print(x)\n    else: print('else')",
        sorted="print(sorted(takewhile(lambda x: x <= k, opened(xs)), key=Loud))",
        sorted_generator="print(sorted((x for x in takewhile(lambda x: x <= k, opened(xs))), key=[Loud].pop()))",
        later_clause="print([print(y) for x in xs for y in takewhile(lambda y: y < x, opened(xs))])",
        star="print(*takewhile(lambda x: x < k, opened(xs)))",
        infinite="print(list(takewhile(lambda x: x < k, itertools.count())))",
        predicate_stops="print(list(takewhile(lambda x: next(iter(range(x, k))), opened(xs))))",
    ),
)
def test_lifetimes(body):
    assert assert_same(program(body + "\n    print('after')")).changes


@pytest.mark.parametrize(
    "body",
    rows(
        caught_outside="try: return list(map(lambda x: k // x, xs))\n    except ZeroDivisionError: return 'caught'",
        stops="return tuple(filter(lambda x: next(iter(range(x))) + 1, xs))",
        one_in_another="return list(map(lambda x: set(map(lambda y: next(iter(range(x * y))), xs)), xs))",
        in_a_loop="for y in xs: print(sorted(map(lambda x: next(iter(range(x))) + y, xs)))",
    ),
)
def test_handlers_keep_a_collection_that_is_on_the_stack(body):
    fires(program(body, "[2, 1, 0, 3], 2"), "inline")


def test_only_the_real_object_is_original():
    assert is_original(math.prod, "prod", "math") and is_original(collections.deque, "deque", "collections")
    assert not is_original(math.fsum, "prod", "math")
    assert not is_original(type("deque", (collections.deque,), {"__module__": "collections"}), "deque", "collections")
    assert not is_original(types.SimpleNamespace(__self__=math, __name__="prod"), "prod", "math")
    assert not is_original([].append, "append", "builtins")


@pytest.mark.skipif("math" in sys.builtin_module_names, reason="nothing can shadow a module that is built in")
def test_extension_of_the_program_is_not_original(monkeypatch):
    monkeypatch.setattr(math, "__file__", "/project/math.so")
    assert not is_original(math.prod, "prod", "math")


def test_runtime_imports_no_module_for_a_row():
    awaited = {known.defined_in for known in ROWS if not known.is_loaded}
    source = f"import sys; sys.path[:] = {sys.path!r}; import cellopt.runtime; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-S", "-c", source], capture_output=True, text=True, check=True)
    assert awaited and awaited.isdisjoint(loaded.stdout.split())
