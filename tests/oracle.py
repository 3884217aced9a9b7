"""Runs a source text plain and optimized, in this process, and compares what it did."""

import builtins
import contextlib
import functools
import io
import itertools
import re
import sys
import textwrap
import warnings
from typing import NamedTuple

from cellopt.options import Options
from cellopt.pipeline import optimize
from cellopt.runtime import switch_on

switch_on()

FILENAME = "<sample>"
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# Once 3.11 has warmed up a function, it reports an unbound local at the load or store before it.
UNBOUND_POSITION_DRIFTS = sys.version_info < (3, 12)


class Outcome(NamedTuple):
    output: list[str]
    error: list[str]  # empty when nothing escaped


def compile_plain(source):
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return compile(source, FILENAME, "exec", dont_inherit=True)


def optimized(source, disable=(), rewrite_signatures=False):
    """The pipeline's result for `source`, which may be indented. No pass may fail."""
    source = textwrap.dedent(source)
    result = optimize(source, compile_plain(source), Options(frozenset(disable), rewrite_signatures))
    assert not result.failures, "\n".join(failure.error for failure in result.failures)
    return result


def traceback_entries(entry):
    while entry is not None:
        code = entry.tb_frame.f_code
        if code.co_filename != __file__:
            _, end_line, column, end_column = next(itertools.islice(code.co_positions(), entry.tb_lasti // 2, None))
            yield f"  in {code.co_name} {code.co_filename} {entry.tb_lineno}:{column}-{end_line}:{end_column}"
        entry = entry.tb_next


def describe(error, path=()):
    """One line for each fact that the contract keeps about `error`, its traceback and its chain."""
    if any(error is earlier for earlier in path):
        return ["(cycle)"]
    lines = [f"{type(error).__qualname__}: {error} name={getattr(error, 'name', None)}"]
    lines += traceback_entries(error.__traceback__)
    if UNBOUND_POSITION_DRIFTS and isinstance(error, UnboundLocalError) and error.__traceback__:
        lines[-1] = lines[-1].rpartition(" ")[0]
    if error.__suppress_context__:
        lines.append("  context suppressed")
    linked = [("cause", error.__cause__), ("context", error.__context__)]
    if isinstance(error, BaseExceptionGroup):
        linked += [("member", member) for member in error.exceptions]
    for label, other in linked:
        if other is not None:
            lines += [f"  {label} {line}" for line in describe(other, (*path, error))]
    return [ADDRESS.sub("", line) for line in lines]


@contextlib.contextmanager
def patches_undone():
    """Put back what a program patched, so that the other run and the test tools do not see it."""
    saved = [(module.__dict__, module.__dict__.copy()) for module in (builtins, functools)]
    try:
        yield
    finally:
        for namespace, before in saved:
            namespace.update(before)
            for name in namespace.keys() - before.keys():
                del namespace[name]


def execute(code, namespace):
    """Run module code in `namespace`; return the error that escapes, if any."""
    with patches_undone():
        try:
            exec(code, namespace)
        except (Exception, SystemExit, GeneratorExit, KeyboardInterrupt) as error:
            return error
    return None


def observe(code):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        error = execute(code, {"__name__": "sample"})
        return Outcome(ADDRESS.sub("", output.getvalue()).splitlines(), [] if error is None else describe(error))


def assert_same(source, disable=(), rewrite_signatures=False):
    """Check that `source` prints and raises the same both ways; return the pipeline's result."""
    result = optimized(source, disable, rewrite_signatures)
    want = observe(compile_plain(textwrap.dedent(source)))
    got = observe(result.top_level or result.code)
    assert got == want, "\n".join(
        ["--- plain", *want.output, *want.error, "--- optimized", *got.output, *got.error],
    )
    return result
