"""Methods that are given a closure, and generator methods."""

import builtins
import sys
import textwrap

import pytest

from tests.passes.checks import applied, declines, fires, namespace, rows

SHELF = """
import functools, os, types
class Noisy:
    def __del__(self): print('released')
class Shelf:
    def __init__(self, *books): self.books = books
    def each(self, visit):
        for book in self.books: visit(book)
    def first(self, test, default=None):
        for book in self.books:
            if test(book): return book
        return default
    def walk(self):
        for book in self.books: yield book
    def twice(self):
        yield from self.walk()
        yield from self.walk()
    def scaled(self, k): return (book * k for book in self.books)
"""


def program(body, calls="print(f(Shelf(1, 2, 0), 2))"):
    return f"{SHELF}def f(shelf, k):\n{textwrap.indent(body, '    ')}\n{textwrap.dedent(calls)}\n"


def frames_entered(function, *arguments):
    entered = set()
    sys.setprofile(lambda frame, event, _: entered.add(frame.f_code.co_name) if event == "call" else None)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return entered


@pytest.mark.parametrize(
    "body",
    rows(
        lambda_="return shelf.first(lambda book: book == k)",
        keywords="return shelf.first(default=k + 1, test=lambda book: book > k)",
        local_function="n = 0\ndef add(book):\n    nonlocal n\n    n += book\nshelf.each(add)\nreturn n",
        loop="for book in shelf.walk(): print(book)",
        consumer="return any(book > k for book in shelf.walk()), list(shelf.scaled(k))",
        yield_from="return [*map(lambda book: -book, shelf.twice())], tuple(shelf.twice())",
        computed_receiver="return [shelf][0].first(lambda book: book)",
        receiver_is_rebound="for book in shelf.walk():\n    shelf = None\n    print(book)",
        in_a_quiet_loop="for i in range(3): print(shelf.first(lambda book: book == i))",
        error="shelf.each(lambda book: k // book)",
        error_over_lines="(shelf\n  .each(\n lambda book: k // book))",
        missing="k.each(lambda book: book)",
        missing_over_lines="(k\n  .each(\n lambda book: book))",
        lifetime="Shelf(Noisy()).each(lambda book: print('inside'))\nprint('after')",
        lifetime_of_generator="for book in Shelf(1, Noisy()).walk(): break\nprint('after')",
    ),
)
def test_fires(body):
    assert "f" in {each.function for each in applied(fires(program(body), "inline"), "inline")}


RECEIVERS = rows(
    override="class Other(Shelf):\n    def NAME(self, *a): return [1 // self.books[0]]\nshelf = Other(0)",
    patched_class="Shelf.NAME = lambda self, *a: [len(a)]",
    new_code="Shelf.NAME.__code__ = (lambda self, a=0, b=0: ['new']).__code__",
    new_defaults="Shelf.NAME.__defaults__ = (5,)",
    instance_attribute="shelf.NAME = lambda *a: [len(a)]",
    unbound_on_the_instance="shelf.NAME = Shelf.NAME",
    bound_to_another="shelf.NAME = Shelf(7).NAME",
    attribute_is_the_receiver="Shelf.__call__ = lambda self, *a: [len(a)]\nshelf.NAME = shelf",
    the_class_itself="shelf = Shelf",
    static="Shelf.NAME = staticmethod(Shelf.NAME)",
    class_method="Shelf.books = [9]\nShelf.NAME = classmethod(Shelf.NAME)",
    cached="Shelf.NAME = functools.cache(Shelf.NAME)",
    property="Shelf.NAME = property(lambda self: print('looked up') or (lambda *a: [len(a)]))",
    getattribute="Shelf.__getattribute__ = lambda self, n: print(n) or object.__getattribute__(self, n)",
    namespace="shelf = types.SimpleNamespace(NAME=lambda *a: [len(a)])",
    builtin_method="shelf = type('Other', (list,), {'NAME': list.copy})('ab')",
    not_callable="shelf.NAME = 1",
    other_globals="Shelf.NAME = types.FunctionType(Shelf.NAME.__code__, {})",
)


@pytest.mark.filterwarnings("ignore:Assigning a code object of non-matching type")
@pytest.mark.parametrize("change", RECEIVERS)
@pytest.mark.parametrize(
    "name, body",
    rows(
        callback=("first", "return (shelf\n  .first(lambda book: book > k))"),
        generator=("walk", "for book in shelf.walk(): print(book)"),
        delegate=("walk", "return list(shelf.twice())"),
    ),
)
def test_anything_else_of_that_name_takes_the_fallback(change, name, body):
    warm_up = "shelf = Shelf(1)\nfor _ in range(20): f(shelf, 2)\n"
    fires(program(body, f"{warm_up}{change.replace('NAME', name)}\nfor _ in range(20): print(f(shelf, 2))"), "inline")


def test_patching_in_mid_loop_takes_effect():
    body = """for i in range(4):
    print(shelf.first(lambda book: book))
    if i == 1: Shelf.first = lambda self, test: 'patched'"""
    fires(program(body), "inline")


def test_the_method_is_looked_up_before_its_arguments_are_evaluated():
    body = "return shelf.first(lambda book: 0, setattr(Shelf, 'first', None) or k)"
    fires(program(body), "inline")


def test_the_fallback_releases_its_receiver_when_the_callee_does():
    calls = """
        def each(self, visit):
            del self
            print('inside')
        Shelf.each = each
        f(None, 2)
    """
    fires(program("Shelf(Noisy()).each(lambda book: k)", calls), "inline")


def test_self_reaches_the_nearest_definition():
    source = """
        class Other:
            def walk(self): yield 'other'
        class Base:
            def walk(self): yield 'base'
        class Middle(Base): pass
        class Leaf(Middle):
            def all(self): return list(self.walk())
        print(Leaf().all())
    """
    [decision] = applied(fires(source, "inline"), "inline")
    assert "`Base.walk`" in decision.reason
    assert frames_entered(namespace(source)["Leaf"]().all) == {"all"}


def test_a_private_method_is_inlined_in_its_own_class():
    source = """
        class Box:
            __item = 3
            def __walk(self): yield self.__item
            def all(self): return list(self.__walk())
        print(Box().all())
    """
    fires(source, "inline")
    assert frames_entered(namespace(source)["Box"]().all) == {"all"}


def test_the_guard_holds_for_an_instance_of_a_subclass():
    found = namespace(program("return shelf.first(lambda book: book > k, 0), [*shelf.books], list(shelf.twice())", ""))
    assert frames_entered(found["f"], type("Sub", (found["Shelf"],), {})(1, 3), 2) == {"f"}


def test_without_the_runtime_the_fallback_runs(monkeypatch):
    found = namespace(program("return shelf.first(lambda book: book > k), list(shelf.twice())", ""))
    monkeypatch.delattr(builtins, "__cellopt__")
    assert found["f"](found["Shelf"](1, 3), 2) == (3, [1, 3, 1, 3])


@pytest.mark.parametrize(
    "method, call, reason",
    rows(
        unseen_call=("def each(self, f): os.getcwd(); f(1)", "box.each(lambda x: x)", "look at its frame"),
        private_name=("def each(self, f): f(self.__x)", "box.each(lambda x: x)", "mangled"),
        uses_super=("def each(self, f): f(super())", "box.each(lambda x: 1)", "handed to `each`"),
        decorated=("@staticmethod\n    def each(f): f(1)", "box.each(lambda x: x)", "handed to `each`"),
        stores_it=("def each(self, f): self.f = f", "box.each(lambda x: x)", "handed to `each`"),
        wrong_call=("def each(self, f): f(1)", "box.each(lambda x: x, 2)", "handed to `each`"),
        named_like_a_builtin_method=("def items(self): yield 1", "list(box.items())", ""),
        takes_no_function=("def size(self): return 1", "[box.size() for _ in 'ab']", ""),
    ),
)
def test_declines(method, call, reason):
    declines(f"import os\nclass Box:\n    {method}\ndef f(box): return {call}\nprint(f(Box()))", "inline", reason)
