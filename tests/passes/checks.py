"""A rewrite is tested three ways: it fires, it declines where it must, and the result behaves like plain Python."""

import dis
import itertools

import pytest

from tests.oracle import assert_same, optimized


def rows(**named):
    """Parameters for a test, each named for its reason."""
    return [pytest.param(*row if isinstance(row, tuple) else [row], id=name) for name, row in named.items()]


def applied(result, rewrite):
    return [decision for decision in result.decisions if decision.applied and decision.rewrite == rewrite]


def fires(source, rewrite, **options):
    result = assert_same(source, **options)
    assert applied(result, rewrite), [decision.reason for decision in result.decisions]
    switched_off = assert_same(source, disable=[rewrite], **options)
    assert not applied(switched_off, rewrite)
    return result


def declines(source, rewrite, reason="", **options):
    result = assert_same(source, **options)
    assert not applied(result, rewrite)
    reasons = [decision.reason for decision in result.decisions if not decision.applied]
    assert not reason or any(reason in given for given in reasons), reasons
    return result


def namespace(source, **options):
    """The globals of the optimized module."""
    result = optimized(source, **options)
    found = {"__name__": "sample"}
    exec(result.code, found)
    return found


def cells_made_on_entry(function):
    """A cell that is made only on a cold path is among `co_cellvars` too."""
    prologue = itertools.takewhile(lambda step: step.opname != "RESUME", dis.get_instructions(function))
    return [step.argval for step in prologue if step.opname == "MAKE_CELL"]
