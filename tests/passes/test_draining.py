import pytest

from tests.passes.checks import applied, cells_made_on_entry, declines, fires, namespace, rows
from tests.passes.test_fuse import in_function

NOISY = """
class Noisy:
    def __init__(self, *items): self.items = list(items)
    def __iter__(self): return print("iter") or self
    def __next__(self):
        if not self.items: raise StopIteration
        return self.items.pop()
class Stops:
    def __iter__(self): raise StopIteration
"""


@pytest.mark.parametrize("arguments", ["[1, 2, 3], 2", "[], 2", "[1, None], 2", "5, 2", "Noisy(1, 2), 2", "Stops(), 2"])
@pytest.mark.parametrize(
    "body",
    rows(
        frozenset="return frozenset(x * k for x in xs)",
        bytes="return bytes(x * k for x in xs if x)",
        dict="return dict((divmod(x, k) for x in xs), extra=k)",
        max_with_a_key="return max((x * k for x in xs), key=abs, default=print('default'))",
        sum_from_a_variable="return sum((x * y / k for x in xs for y in range(x)), k)",
        holds_a_generator="return frozenset(any(y > x for y in range(3)) for x in xs)",
        calls_a_helper="def scale(x): return x * k\n    return frozenset(scale(x) for x in xs)",
        helper_may_be_made="def scale(x): return x * k\n    if k == 2: print(scale.__name__)\n"
        "    return frozenset(scale(x) for x in xs)",
        stops="return frozenset(next(iter(range(x - k))) for x in xs)",
        consumer_fails="return frozenset([x, k] for x in xs)",
        multi_line="return frozenset(\n        x * k\n        for x in\n        xs)",
    ),
)
def test_fires(body, arguments):
    fires(in_function(body, arguments, NOISY), "lift")


@pytest.mark.parametrize(
    "body",
    rows(
        captures_nothing="return frozenset(x + 1 for x in xs)",
        assigns_what_it_captures="return frozenset((k := k + x) for x in xs), k",
        may_be_unbound="if k > 5: y = 1\n    return frozenset(y for x in xs)",
        closure_escapes="made = frozenset((lambda: k) for x in xs)\n    return [each() for each in made]",
        only_rebound_variables="made = frozenset(x * k for x in xs)\n    k = 7\n    return made",
        may_be_the_result="return max((x * k for x in xs), [], key=id).__class__ is int",
        stays_lazy="return list(zip((x * k for x in xs), 'a'))",
    ),
)
def test_declines(body):
    declines(in_function(body), "lift")


def test_what_it_holds_is_fused_and_its_owner_has_no_cells():
    source = in_function("return frozenset(any(y > x + k for y in xs) for x in xs)")
    assert applied(fires(source, "lift"), "fuse")
    assert not cells_made_on_entry(namespace(source)["f"])


def test_patched_consumer_gets_the_generator_as_written():
    patch = "globals()['frozenset'] = lambda items: (items.gi_code.co_freevars, list(items))\nprint(f([1], 2))"
    fires(in_function("return frozenset(x * k for x in xs)") + patch, "lift")
