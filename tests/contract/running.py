"""Turns the body of a function into a program, and runs that both ways."""

import contextlib
import io
import textwrap

from tests.oracle import compile_plain, execute, optimized

IMPORTS = "import functools, logging, warnings\nfrom tests.contract import outside\n"


def program(body, setup=""):
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"{IMPORTS}{textwrap.dedent(setup)}\ndef f(xs, k):\n{body}\nprint(f([1, 2, 0], 2))\n"


def assert_rewritten(result):
    assert any(decision.applied for decision in result.decisions), [each.reason for each in result.decisions]


def both_ways(source):
    """The plain code and the optimized code, in which something is rewritten."""
    result = optimized(source)
    assert_rewritten(result)
    return compile_plain(source), result.code


def run(code):
    """What it prints, and the error that escapes."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        error = execute(code, {"__name__": "sample"})
    return output.getvalue(), error
