"""Checks the list of seen functions against the code of the running Python."""

import collections
import dis
import inspect
import pkgutil
import re
import sys

import pytest

from cellopt.analysis import library
from cellopt.analysis.instructions import nested_code
from cellopt.analysis.namespace import BUILTIN_NAMES
from cellopt.analysis.stack import READS_FRAME

NEWER = {
    (3, 12): "itertools.batched math.sumprod",
    (3, 13): "math.fma",
    (3, 14): "heapq.heapify_max heapq.heappop_max heapq.heappush_max heapq.heappushpop_max heapq.heapreplace_max "
    "operator.is_none operator.is_not_none",
    (3, 15): "math.fmax math.fmin math.isnormal math.issubnormal math.signbit re.prefixmatch",
}
MISSING = {name for version, names in NEWER.items() if sys.version_info < version for name in names.split()}
PRESENT = sorted(library.FUNCTIONS.keys() - MISSING)
CALLBACK_NAMES = {"key", "func", "function", "predicate", "repl", "cls", "mycmp", "object_hook", "object_pairs_hook"}


def names_reached(start):
    """The names in the Python code of `start`, and of the functions and methods of its package that it names."""
    names, waiting = set(), [start]
    package = (getattr(start, "__module__", None) or "").partition(".")[0]
    for value in waiting:
        found = []
        if inspect.isclass(value):
            found = [getattr(value, name) for name in ("__new__", "__init__")]
        elif code := getattr(inspect.unwrap(value), "__code__", None):
            steps = [step for inner in nested_code(code) for step in dis.get_instructions(inner)]
            own = {step.argval for step in steps if step.opcode in dis.hasname}
            names |= own - {step.argval for step in steps if step.opname == "IMPORT_NAME"}
            found = [inspect.unwrap(value).__globals__.get(name) for name in own]
            holders = [each for each in found if inspect.ismodule(each) or inspect.isclass(each)]
            found += [
                getattr(holder, name, None) for holder in [*holders, getattr(value, "__self__", None)] for name in own
            ]
        found = [each for each in found if callable(each) and each not in waiting]
        waiting += [each for each in found if (getattr(each, "__module__", None) or "").partition(".")[0] == package]
    return names


def test_the_check_finds_what_looks_at_frames():
    assert names_reached(collections.namedtuple) & READS_FRAME.names
    assert "warn" in names_reached(re.compile)


def test_functions_ignore_the_stack():
    reached = {name: names_reached(pkgutil.resolve_name(name)) for name in PRESENT}
    assert not [name for name, names in reached.items() if names & READS_FRAME.names]
    assert {name.partition(".")[0] for name, names in reached.items() if "warn" in names} <= {"re", "random"}


@pytest.mark.parametrize("name", [name for name in PRESENT if name not in ("builtins.property", "builtins.int")])
def test_callbacks_match_the_signature(name):
    try:
        parameters = list(inspect.signature(pkgutil.resolve_name(name)).parameters.values())
    except ValueError:
        return
    callbacks = library.FUNCTIONS[name]
    for position, parameter in enumerate(parameters):
        if parameter.name in CALLBACK_NAMES and not name.endswith(("classmethod", "staticmethod", "issubclass")):
            assert parameter.kind is parameter.KEYWORD_ONLY or position in callbacks.positions
            assert parameter.kind is parameter.POSITIONAL_ONLY or parameter.name in callbacks.keywords


def test_methods_of_deque_and_pattern():
    methods = {name for kind in (collections.deque, re.Pattern) for name in dir(kind) if callable(getattr(kind, name))}
    assert methods <= library.METHODS.keys()


def test_builtin_names():
    builtins = sys.modules["builtins"]
    assert {name for name in dir(builtins) if name.isidentifier() and name[0] != "_"} - BUILTIN_NAMES == {
        "True",
        "False",
        "None",
    }
