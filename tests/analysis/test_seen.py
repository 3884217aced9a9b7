"""Which calls are seen."""

import pytest

from cellopt.analysis.calls import Calls
from tests.analysis.samples import function_f
from tests.passes.checks import rows

MODULE = """
import functools, heapq, json, operator, os, re, requests
import os.path
import os.path as paths
from collections import defaultdict, namedtuple
from heapq import heappush as push
from itertools import chain
from .bisect import insort

def clean(x): return abs(x)
def dirty(x): return os.getcwd()
def apply(function, x): return function(x)
def order(xs, key=None): return sorted(xs, key=key)
def ping(n): return pong(n)
def pong(n): return ping(n)
def into_circle(n): return round_again(n)
def round_again(n): return into_circle(n) + dirty(n)

class Plain:
    def __init__(self): self.items = list()
    def count(self): return len(self.items)
class Loud(Plain):
    def __init__(self): os.getcwd()
class Heir(Loud): pass
class Assigned:
    __init__ = dirty
{extra}

def f(xs, g):
    {setup}
    return {call}
"""


def is_seen(call, setup="pass", extra=""):
    function = function_f(MODULE.format(call=call, setup=setup, extra=extra))
    calls, scope = Calls(function.module), function.scope
    seen = calls.is_seen(function.node.body[-1].value, scope)
    assert seen or calls.unseen_call(scope) or calls.called_parameters(scope)
    assert not seen or not (calls.unseen_call(scope) or calls.called_parameters(scope))
    return seen


@pytest.mark.parametrize(
    "call",
    """g(1); unknown(); os.getcwd(); os.getenv('A'); namedtuple('A', 'a'); insort(xs, 1); requests.get(1); xs.other()
    dirty(1); into_circle(1); Loud(); Heir(); Assigned(); xs[0](); apply(dirty, 1); apply(g, 1); apply(*xs)
    sorted(xs, key=g); sorted(xs, key=dirty); sorted(xs, **g); map(g, xs); map(*xs); filter(dirty, xs); iter(g, 0)
    functools.reduce(g, xs); re.sub('a', dirty, 'a'); re.sub('a', repl=g, string=''); xs.sub(g, 'a'); xs.sort(key=g)
    heapq.nsmallest(1, xs, key=g); heapq.nsmallest(1, xs, g); json.dumps(xs, default=g); defaultdict(Loud)
    map(lambda h: h(), xs); map(apply, xs, xs); map(operator.call, xs); order(xs, dirty)
    sorted(xs, key=lambda x: dirty(x)); max(xs, key=operator.methodcaller('other'))""".replace("\n", ";").split(";"),
)
def test_unseen(call):
    assert not is_seen(call.strip())


@pytest.mark.parametrize(
    "call",
    """len(xs); ValueError(g); push(xs, g); heapq.heappop(xs); os.path.join(g); paths.join(g); chain.from_iterable(xs)
    xs.append(g); xs.popleft(); xs.fullmatch(g); xs.count(); os.environ.get(g); clean(g); ping(1); Plain()
    apply(clean, 1); apply(len, xs); order(xs); order(xs, None); sorted(xs, key=clean); sorted(xs, key=None); max(*xs)
    sorted(xs, key=xs.get); sorted(xs, key=lambda x: -x); sorted(xs, key=operator.itemgetter(0)); iter(xs)
    map(str.strip, xs); filter(None, xs); re.sub('a', f'{g}', g); re.sub('a', clean, g); json.dumps(xs, indent=g)
    defaultdict(list); functools.reduce(operator.add, xs); xs.sort(reverse=g)""".replace("\n", ";").split(";"),
)
def test_seen(call):
    assert is_seen(call.strip())


@pytest.mark.parametrize(
    ("call", "extra"),
    rows(
        import_rebound=("json.dumps(xs)", "json = requests"),
        import_of_something_else=("json.dumps(xs)", "import ujson as json"),
        import_rebound_in_a_function=("push(xs, 1)", "def patch():\n global push\n push = dirty"),
        builtin_rebound_in_a_function=("len(xs)", "def patch():\n global len\n len = dirty"),
        function_rebound_in_a_function=("clean(xs)", "def patch():\n global clean\n clean = dirty"),
        method_with_an_unseen_call=("xs.append(1)", "class A:\n def append(self, x): dirty(x)"),
        method_of_a_local_class=("xs.append(1)", "def make():\n class A:\n  def append(self, x): dirty(x)"),
        method_through_another=("xs.pop()", "class A:\n def pop(self): self.get()\n def get(self): dirty(0)"),
        method_that_calls_its_argument=("xs.append(g)", "class A:\n def append(self, x): x()"),
        method_by_assignment=("xs.append(1)", "class A:\n append = dirty"),
        decorated_method=("xs.append(1)", "class A:\n @dirty\n def append(self, x): pass"),
    ),
)
def test_what_else_the_module_defines(call, extra):
    assert is_seen(call)
    assert not is_seen(call, extra=extra)


@pytest.mark.parametrize(
    ("setup", "call", "expected"),
    rows(
        local_import=("import bisect", "bisect.insort(xs, 1)", True),
        local_relative_import=("from .heapq import heappop", "heappop(xs)", False),
        variable_hides_import=("heapq = g", "heapq.heappop(xs)", False),
        variable_hides_package=("os = g", "os.path.basename(xs)", False),
        saved_method=("add = xs.append", "add(1)", True),
        saved_method_with_callback=("sort = xs.sort", "sort(key=g)", False),
    ),
)
def test_variables(setup, call, expected):
    assert is_seen(call, setup) == expected
