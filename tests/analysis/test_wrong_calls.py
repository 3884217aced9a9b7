import ast

import pytest

from cellopt.analysis.library import METHODS
from cellopt.analysis.wrong_calls import fails_on_builtin_types
from tests.oracle import assert_same


def fails(text):
    return fails_on_builtin_types(ast.parse(text, mode="eval").body)


@pytest.mark.parametrize("call", "append() append(1,2) append(item=1) sort(1) appendleft(1,2) popleft(1)".split())
def test_wrong(call):
    assert fails(f"x.{call}")


@pytest.mark.parametrize(
    "call", "append(1) append(*a) sort(key=1) fromkeys(1) find(1,2) rotate() sub(1,2) other()".split()
)
def test_right_or_not_known(call):
    assert not fails(f"x.{call}")


def test_every_method_takes_some_call():
    for name in METHODS:
        assert not all(fails(f"x.{name}({'1,' * count})") for count in range(4)), name


def test_message_of_an_inherited_method():
    source = "from collections import deque\nclass Q(deque): pass\ndef f(q): q.appendleft(sum(1 for x in q), 2)\nf(Q())"
    assert_same(source)
