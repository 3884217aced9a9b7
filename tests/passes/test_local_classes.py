"""The methods of a class inside a function are optimized like any others."""

import inspect
import sys
import textwrap

import pytest

from tests.oracle import assert_same
from tests.passes.checks import declines, fires, namespace, rows

PROGRAM = """
def make(limit):
    class Shelf:
        __floor = 0

        def over(self, xs):
            return any(x > limit + self.__floor for x in xs)
{rest}
    return Shelf

shelf = make(2)()
print(shelf.over([1, 2]), shelf.over([3]), shelf.over.__qualname__, shelf.over.__code__.co_freevars)
shelf.over([None])
"""


def program(rest=""):
    return PROGRAM.format(rest=textwrap.indent(rest, "    "))


def assert_runs_optimized(source, qualname):
    """The method that the program ends up with is the optimized one."""
    result = fires(source, "fuse")
    [change] = [change for change in result.changes if change.function == qualname]
    method = namespace(source.rpartition("\nprint")[0])["shelf"].over
    assert method.__code__.co_code == change.code.co_code != change.plain_code.co_code


@pytest.mark.parametrize(
    "rest",
    rows(
        owner_has_nothing_to_rewrite="",
        owner_is_rewritten="print(all(n < limit for n in range(3)))",
        owner_reads_its_frame="print(sorted(locals()))",
        variable_is_rebound_later="limit = 0",
        variable_is_unbound="del limit",
        class_is_copied="if limit:\n    Shelf = type('Shelf', (Shelf,), {})",
    ),
)
def test_method_is_optimized(rest):
    assert_runs_optimized(program(rest), "make.<locals>.Shelf.over")


def test_classes_at_any_depth():
    source = """
class Outer:
    def make(self, low):
        def inner(high):
            class A:
                class B:
                    def make(self):
                        class C(dict):
                            def over(self, xs):
                                class D: pass
                                return all(low < x < high for x in xs), super().get(1), D.__qualname__
                        return any(low for _ in "a") and C()
            return any(high for _ in "a") and A.B().make()
        return inner(5)
shelf = Outer().make(1)
print(shelf.over([2, 3]), shelf.over([7]))
"""
    assert_runs_optimized(source, "Outer.make.<locals>.inner.<locals>.A.B.make.<locals>.C.over")


def test_captured_variable_changes_during_the_loop():
    source = """
    def make(n):
        def bump():
            nonlocal n
            n += 1
            return n
        class Counter:
            def total(self, xs):
                return [n + sum(1 for x in xs if n * bump() + n > 9 * x) + n, n, max(xs, key=lambda x: bump() * x), n]
            def add(self, xs):
                nonlocal n
                n += any(bump() < x for x in xs)
                return n
        return Counter()
    counter = make(1)
    print(counter.total([1, 2]), counter.add([1, 2]))
    """
    fires(source, "fuse")


def test_closure_of_a_method_shares_the_owners_cell():
    source = """
    def make():
        class A:
            def reader(self, xs):
                def read(): return n
                return any(x for x in xs) and read
        n = 1
        read = A().reader([1])
        n = 2
        return read()
    print(make())
    """
    fires(source, "fuse")
    fires(source, "fuse", rewrite_signatures=True)


def test_comprehension_in_the_header():
    source = """
    def make(bases):
        class A(*[base for base in bases]):
            def over(self): return any(x for x in self)
        return any(base for base in bases) and A([1])
    print(make([list]).over())
    """
    fires(source, "fuse")


def test_lambdas_on_one_line():
    source = """
    def make(n):
        class A:
            a, b = (lambda _, xs: any(x > n for x in xs)), (lambda _, xs: any(x < n for x in xs))
        return A()
    print(make(1).a([2]), make(1).b([2]))
    """
    fires(source, "fuse")


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_generic_class_and_method():
    source = """
    def make[T](n):
        class A[U]:
            def over[V](self, xs: V): return any(x > n for x in xs), T, U, V
        return A()
    print(make(1).over([2]))
    """
    fires(source, "fuse")


def test_entry_gets_real_parameters():
    source = """
    def make(xs):
        class A:
            def add(self, *args):
                a, b = args
                return a + b
        return any(x for x in xs) and A
    """
    assert str(inspect.signature(namespace(source, rewrite_signatures=True)["make"]([1]).add)) == "(self, a, b)"


@pytest.mark.parametrize(
    ("source", "reason"),
    rows(
        owner_is_marked=(program("# cellopt: skip"), "marked"),
        owner_is_compiled=("def jit(f): return f\n@jit" + program(), "may compile"),
        owner_is_handed_over=("def jit(f): return f" + program() + "jit(make)", "handed to a compiler"),
    ),
)
def test_declines_with_its_owner(source, reason):
    declines(source, "fuse", reason)


@pytest.mark.parametrize("look", ["sys._getframe(1).f_code.co_name", "warnings.warn('old', stacklevel=2)"])
def test_function_of_the_owner_that_looks_at_frames(look):
    source = f"""
    import sys, warnings
    def make():
        def look(): return {look}
        class A:
            def names(self, xs): return list(look() for x in xs)
        return A()
    make().names([])
    """
    assert not assert_same(source).changes
