"""Which code reads its frame, and which counts frames."""

import pytest

from cellopt.analysis.calls import Calls
from cellopt.analysis.exclusions import Exclusions
from tests.analysis.samples import function_f
from tests.passes.checks import rows

MODULE = """
import inspect, logging, math, sys, warnings
from functools import partial
from sys import _getframe as here
log = logging.getLogger()
def peek(): return sys._getframe(1)
def peek_further(): return peek()
def by_default(text, run=eval): return run(text)
def deprecated(): warnings.warn("old", stacklevel=3)
def indirectly(): deprecated()
def formula(x): return x.ols("y ~ x", eval_env=1)
class Api:
    def complain(self): warnings.warn("old", stacklevel=2)
    def note(self): log.info("only its own frame")
    def who(self): return inspect.stack()[1]

def f(xs, {parameter}):
    {setup}
    return {value}
"""


def sample(value, setup="pass", parameter="k"):
    return function_f(MODULE.format(value=value, setup=setup, parameter=parameter))


def reason(function):
    return Exclusions(function.module).reason(function)


def counts(item, setup="pass", parameter="k", source="xs"):
    function = sample(f"any({item} for x in {source})", setup, parameter)
    assert not reason(function)
    return "counts frames" in Calls(function.module).needs_frame(function.scope.children[-1])


@pytest.mark.parametrize(
    "value",
    "locals() vars() dir() eval(k) breakpoint() here() inspect.stack() xs.f_back peek_further() by_default(k) xs.who() "
    "[*map(eval,xs)]".split(),
)
def test_reads_its_frame(value):
    assert "reads its frame" in reason(sample(value))


@pytest.mark.parametrize("default", ["eval", "sys._getframe", "peek"])
def test_reads_its_frame_through_a_default(default):
    assert "reads its frame" in reason(sample("k()", parameter=f"k={default}"))


@pytest.mark.parametrize("value", "vars(k) dir(k) xs.stack log.info(k) deprecated() xs.query(k) k(level=1)".split())
def test_does_not_read_its_frame(value):
    assert not reason(sample(value))


def test_variable_named_like_a_builtin():
    assert not reason(sample("xs.stack + dir", parameter="dir"))


@pytest.mark.parametrize(
    "item",
    "warnings.warn(x) log.info(x) k(stacklevel=2) k(eval_env=0) k(level=1) k(depth=x) x.query(k) x.evaluate() x.sql(k) "
    "indirectly() formula(x) x.complain() map(log.error,x)".split(),
)
def test_counts_frames(item):
    assert counts(item)


@pytest.mark.parametrize(
    "setup",
    rows(
        saved_method="emit = log.info",
        of_a_new_logger="emit = logging.getLogger().info",
        local_function="def emit(x): deprecated()",
        local_functions_in_a_circle="def emit(x): again(x)\n    def again(x): emit(log.info(x))",
        saved_lambda="emit = lambda x: log.info(x)",
        with_arguments="emit = partial(warnings.warn, 'old')",
        local_import="from warnings import warn as emit",
    ),
)
def test_counts_frames_through_a_variable(setup):
    assert counts("emit(x)", setup)


@pytest.mark.parametrize("item", "math.log(x) x.error x.note() k(x) x.level".split())
def test_does_not_count_frames(item):
    assert not counts(item, "log.info(xs)")


def test_owner_evaluates_the_first_iterable():
    assert not counts("x in found", "found = k.query(1)", source="k.query(2)")
