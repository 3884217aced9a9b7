"""A generator expression that is returned stays a generator, and the generator expressions inside it are fused."""

import pytest

from tests.passes.checks import declines, fires, rows

PROGRAM = """
import inspect, traceback
class Noisy:
    def __init__(self, *items): self.items = iter(items)
    def __iter__(self): return print("iter") or self
    def __next__(self): return print("next") or next(self.items)
    def __del__(self): print("released")
def matching(rows, tests):
    {}
unseen = [matching, lambda items: items]
make, small = unseen[0], [lambda row: 6 // row > 1]
{}
"""
RETURNED = "return (row for row in rows if all(test(row) for test in tests))"


@pytest.mark.parametrize(
    "use",
    rows(
        drained="print(list(make(Noisy(1, 5, 2), small)))",
        lazy="g = make(Noisy(1, 2), small); print('made'); print(next(g)); small.append(print); print(list(g))",
        dropped="g = make(Noisy(1, 2), small); next(g); del g; print('dropped')",
        closed="g = make(Noisy(1, 2), small); next(g); g.close(); print(list(g))",
        failing="list(make([1, 0], small))",
        not_iterable="g = make(5, small); print('made'); next(g)",
        stopped="list(make([1], [lambda row: next(iter(()))]))",
        thrown_into="g = make([1, 2], small); next(g); g.throw(KeyError())",
        thrown_into_at_once="make([1, 2], small).throw(KeyError())",
        looked_at="g = make([], small); print(g.__name__, g.__qualname__, g.gi_code.co_freevars, g.gi_code.co_flags)",
        patched="g = make([1, 2], small); next(g); globals()['all'] = list; print(list(g))",
    ),
)
def test_fires(use):
    fires(PROGRAM.format(RETURNED, use), "fuse")


@pytest.mark.parametrize(
    "body",
    rows(
        passed_on="return unseen[1](row for row in rows if all(test(row) for test in tests))",
        stored="found = (row for row in rows if all(test(row) for test in tests)); return unseen[1](found)",
        assigning="return (passed := all(test(row) for test in tests) for row in rows)",
        with_nothing_inside="return (row for row in rows if tests)",
    ),
)
def test_declines(body):
    declines(PROGRAM.format(body, "print(list(make([1, 5], small)))"), "fuse")
