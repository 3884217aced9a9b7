"""A function that logs or warns still has its other statements rewritten."""

import pytest

from cellopt import limits
from tests.passes.checks import declines, fires, rows

PROGRAM = """
import sys

class Logger:
    def __getattr__(self, name):
        return self.show

    def show(self, *values, stacklevel=1):
        frame = getattr(sys, "_get" + "frame")(1)
        print(frame.f_code.co_name, frame.f_lineno, values, sorted(frame.f_locals))

log = Logger()

def report(*values):
    log.info(*values)

def inspect_caller():
    return list(sys._getframe(1).f_locals)

def f(xs, k):
    {body}

print(f([1, 2, 3], 2))
globals()["any"] = max
print(f([1, 2, 3], 2), f([None], 0))
"""


def program(lines):
    return PROGRAM.format(body="\n    ".join(lines))


@pytest.mark.parametrize(
    "lines",
    rows(
        before_and_after=["log.debug(0)", "found = any(x > k for x in xs)", "log.debug(found)"],
        in_the_branch=["if any(x > y for x in xs for y in range(k)):", "    log.warning(k)"],
        in_a_loop=["while sum(x * k for x in xs) < 30:", "    k += 1", "    log.info(k)"],
        in_a_handler=["try:", "    return any(1 // (x - k) > 0 for x in xs)", "except Exception:", "    log.error(k)"],
        by_keyword=["best = max(xs, key=lambda x: x % k)", "return log.other(best, stacklevel=1)"],
        through_a_function=["report(k)", "return all(x > k for x in xs)"],
        beside_a_helper=["def over(x): return x > k", "box = [0]", "box[0] = any(over(x) for x in xs)", "log.info()"],
        beside_a_loop_over_a_generator=["for y in (x for x in xs if any(z > k for z in xs)):", "    log.info(y)",
                                        "return all(x for x in xs)"],
    ),
)
def test_fires(lines):
    fires(program(lines), "inline" if "lambda" in lines[0] else "fuse")


@pytest.mark.parametrize(
    "lines",
    rows(
        in_its_own_statement=["log.info(any(x > k for x in xs))"],
        inside_the_generator=["return any(log.info(x) for x in xs)"],
        through_a_variable=["emit = log.info", "return any(emit(x) for x in xs)"],
        in_a_local_function=["def note(x): log.info(x)", "return any(note(x) for x in xs)"],
        in_a_header=["while log.info(k) or any(x > k for x in xs):", "    k += 1"],
        in_finally=["try:", "    return any(x > k for x in xs)", "finally:", "    log.info(k)"],
        lists_its_variables=["log.info(k)", "print(list(locals()))", "return any(x > k for x in xs)"],
        callee_lists_them=["print(inspect_caller())", "return any(x > k for x in xs)"],
    ),
)
def test_declines(lines):
    declines(program(lines), "fuse")


def test_too_many_places():
    declines(program(["any(x > k for x in xs)", *["log.info(k)"] * limits.GROWTH_NODES]), "fuse", "too many places")
