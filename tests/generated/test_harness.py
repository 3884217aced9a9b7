"""The comparison finds what the contract forbids, and only that.

Each row is a plain program, one that stands for its optimized form, and the kinds of difference between the two.
"""

import ast
import builtins
import os
import signal
import sys
import types
from random import Random

import pytest

from tests.generated import interrupts
from tests.generated.campaign import program_for
from tests.generated.compare import Trial, Variant, run
from tests.generated.disturbances import Disturbance, random_disturbances
from tests.generated.grammar import THEMES, Program, Scope
from tests.generated.isolation import Death, isolated_map
from tests.generated.layout import lay_out
from tests.generated.listing import nested_code
from tests.generated.programs import draft
from tests.generated.routes import ROUTES, instrumented
from tests.generated.shrink import shrink
from tests.oracle import compile_plain

pytestmark = pytest.mark.filterwarnings("ignore")  # programs drop coroutines and return from `finally`


def kinds(plain, rewritten, disturbance=None, route=""):
    code = compile_plain(rewritten) if isinstance(rewritten, str) else rewritten
    disturbances = [disturbance] if disturbance else []
    return [finding.kind for finding in Trial(plain).findings_on_route(code, Variant(route=route), disturbances)]


def rows(cases):
    return pytest.mark.parametrize(("plain", "rewritten", "expected"), cases.values(), ids=cases)


def in_function(body):
    return f"def f(p):\n {body}\nf(1)\n"


def with_changed_function(source, **changes):
    """For what no source can say. It changes the code of `f`."""
    code = compile_plain(source)
    constants = [each.replace(**changes) if getattr(each, "co_name", "") == "f" else each for each in code.co_consts]
    return code.replace(co_consts=tuple(constants))


@rows(
    {
        "order of effects": ("VALUE[1] + 1; VALUE[2] + 1", "VALUE[2] + 1; VALUE[1] + 1", ["effect became effect"]),
        "columns": ("1 // 0", "1 //  0", ["traceback entry became traceback entry"]),
        "lines of one call": ("len(1,\n)", "len(1, )", ["traceback entry became traceback entry"]),
        "layout with no error": ("LOG.append(1,\n)", "LOG.append(1)", []),
        "a passing name in the module": ("SHOW[1]", "t = 0; SHOW[1]; del t", ["module holds other names"]),
        "a lost cell": (
            in_function("k = 1; ESCAPE[lambda: k, 0]"),
            in_function("k = 1; ESCAPE[lambda: 1, 0]"),
            ["effect became effect"],
        ),
        "other code with the same cells": (
            in_function("k = 1; ESCAPE[lambda: k, 0]"),
            in_function("k = 1; ESCAPE[lambda: (k, k)[0], 0]"),
            [],
        ),
        "the bytecode of what unseen code is given": (
            "UNSEEN(x for x in [1])",
            "UNSEEN([x][0] for x in [1])",
            ["effect became effect"],
        ),
    }
)
def test_results(plain, rewritten, expected):
    assert kinds(plain, rewritten) == expected


CLOSED = "def g():\n try: yield\n finally: CLEANUP[1]\n"
CAUGHT = "def g(q): 1 // 0\ndef f(p):\n v = VALUE[1]\n try: g({})\n except Exception:\n  v = 0; LIVE[0]\n  {}\nf(1)"


@rows(
    {
        "after its statement": (
            in_function("VALUE[1]; LIVE[0]"),
            in_function("t = VALUE[1]; LIVE[0]"),
            ["late release"],
        ),
        "after the next call": (
            in_function("LOG.append(VALUE[1].content)"),
            in_function("LOG.append((t := VALUE[1]).content)"),
            ["late release"],
        ),
        "after the next operator": (
            in_function("SHOW[VALUE[1].content]"),
            in_function("SHOW[(t := VALUE[1]).content]"),
            [],
        ),
        "after a yield": (
            "def g(): yield VALUE[1].content\nRUN[g()]",
            "def g(): yield (t := VALUE[1]).content\nRUN[g()]",
            ["late release"],
        ),
        "a generator is closed late": (
            CLOSED + in_function("LOG.append(next(g()))"),
            CLOSED + in_function("LOG.append(next(t := g()))"),
            ["late release"],
        ),
        "an unread variable": (
            in_function("v = VALUE[1]; SHOW[1]"),
            in_function("VALUE[1]; SHOW[1]"),
            ["early release"],
        ),
        "the argument of a builtin": (
            in_function("max(FRESH[1], key=LOG.append)"),
            in_function("for x in FRESH[1]: LOG.append(x)"),
            ["early release"],
        ),
        "the item of a builtin": (
            in_function("any(map(LOG.append, FRESH[1])) or LOG.append(0)"),
            in_function("[LOG.append(t := x) for x in FRESH[1]] and LOG.append(0)"),
            ["late release"],
        ),
        "released together": (
            in_function("v = VALUE[1]; w = VALUE[2]; del v, w; LIVE[0]"),
            in_function("v = VALUE[1]; w = VALUE[2]; del w, v; LIVE[0]"),
            [],
        ),
        "a cycle may go earlier": (
            in_function("v = [VALUE[1]]; v += [v]; v = 0; LIVE[0]"),
            in_function("VALUE[1]; LIVE[0]"),
            [],
        ),
        "a new cycle": (
            in_function("VALUE[1]; LIVE[0]"),
            in_function("v = [VALUE[1]]; v += [v]; v = 0; LIVE[0]"),
            ["late release"],
        ),
        "what a traceback kept may go earlier": (CAUGHT.format("v", "pass"), CAUGHT.format("0", "pass"), []),
        "a stored frame may keep a variable": (CAUGHT.format("0", "pass"), CAUGHT.format("v", "pass"), []),
    }
)
def test_lifetimes(plain, rewritten, expected):
    assert kinds(plain, rewritten) == expected


def peeking(before, after="pass"):
    return "limit = 1\n" + in_function(f"{before}\n UNSEEN(0)\n {after}")


def around_call(before, opening, closing=""):
    """The unseen call is at the same place, whatever holds it."""
    return in_function(f"{before}\n ({opening}\n UNSEEN(0)\n {closing})")


SUSPENDED = "def g():\n x = 1; yield\n"


@rows(
    {
        "missing": (peeking("a = 1"), peeking("pass"), ["caller lacks a variable"]),
        "stale": (peeking("a = 1"), peeking("a = 2"), ["caller has a changed value"]),
        "lifted": (peeking("h = lambda: p"), peeking("h = lambda p: p"), ["caller has a changed function"]),
        "left over": (peeking("pass"), peeking("x = 1"), ["extra variable is left over"]),
        "an extra function": (peeking("pass"), peeking("h = lambda: 1"), ["extra variable is a local function"]),
        "hides a builtin": (peeking("pass"), peeking("id = 1"), ["extra variable hides a name"]),
        "hides a global": (peeking("pass"), peeking("limit = 1"), ["extra variable hides a name"]),
        "a temporary": (peeking("pass"), with_changed_function(peeking("t = 1"), co_varnames=("p", "<1>")), []),
        "of a generator that has not finished": (
            SUSPENDED + in_function("for _ in g():\n  pass\n  UNSEEN(0)"),
            SUSPENDED + in_function("for _ in [None]:\n  x = 1\n  UNSEEN(0)"),
            [],
        ),
        "an inlined lambda": (around_call("a = 1", "lambda x:", ")(2"), around_call("a = 1; x = 2", ""), []),
        "an inlined lambda without its variable": (
            around_call("a = 1", "lambda x:", ")(2"),
            around_call("a = 1", ""),
            ["caller lacks a variable"],
        ),
        "an inlined lambda without its owner's": (
            around_call("a = 1", "lambda x:", ")(2"),
            around_call("x = 2", ""),
            ["owner lacks a variable"],
        ),
        "an inlined lambda whose owner hides a builtin": (
            around_call("id = 1", "lambda x:", ")(2"),
            around_call("id = 1; x = 2", ""),
            ["owner's variable hides a name"],
        ),
        "an inlined def": (
            in_function("def h():\n  UNSEEN(0)\n h()"),
            in_function("if p:\n  UNSEEN(0)"),
            ["caller lost its frame"],
        ),
        "a moved call": (in_function("UNSEEN(0)"), in_function("UNSEEN( 0)"), ["unseen call moved"]),
    }
)
def test_variables_at_an_unseen_call(plain, rewritten, expected):
    assert kinds(plain, rewritten) == expected


def failing(before):
    return in_function(f"{before}\n 1 // 0")


UNWOUND = "def f(p):\n def h({}):\n  p // 0\n try:\n  h({})\n finally:\n  p = 2\nf(1)"


@rows(
    {
        "missing": (failing("a = 1"), failing("pass"), ["traceback frame lacks a variable"]),
        "stale": (failing("a = 1"), failing("a = 2"), ["traceback frame has a changed value"]),
        "a temporary": (
            failing("pass"),
            with_changed_function(failing("t = None"), co_varnames=("p", "<1>")),
            ["traceback frame has an extra variable"],
        ),
        "a function that was never made": (failing("h = lambda: 1"), failing("pass"), []),
        "a generator that was never made": (failing("h = (x for x in [])"), failing("pass"), []),
        "a box that was never made": (failing("h = [0]"), failing("pass"), ["traceback frame lacks a variable"]),
        "a cell that was set after the error left": (
            UNWOUND.format("", "   "),
            UNWOUND.format("p=p", "   "),
            ["traceback frame has a changed value"],
        ),
        "the frame that caught it": (
            in_function("a = 1\n try: 1 // 0\n except Exception as error: LOG.append(error)"),
            in_function("t = 1\n try: 1 // 0\n except Exception as error: LOG.append(error)"),
            [],
        ),
        "the line of a handler": (
            in_function("if p:\n  1 // 0\n\n"),
            in_function("try:\n  1 // 0\n except Exception:\n  raise"),
            ["traceback frame stands at another line"],
        ),
        "the line that failed": (
            in_function("try:\n  1 // 0\n except Exception:\n  raise"),
            in_function("if p:\n  1 // 0\n\n"),
            [],
        ),
    }
)
def test_frames_of_a_traceback(plain, rewritten, expected):
    assert kinds(plain, rewritten) == expected


def watched(inside, after="pass"):
    return in_function(f"OPEN[1]\n try:\n  SHOW[0]\n  {inside}\n finally:\n  CLEANUP[1]\n {after}")


LOOP = "for x in 1, 2: pass"
UNPROTECTED = in_function(f"OPEN[1]\n SHOW[0]\n {LOOP}\n CLEANUP[1]")


@rows(
    {
        "a jump outside the handler's range": (watched(LOOP), UNPROTECTED, ["interrupt skips a handler"]),
        "another point of arrival": (watched("sum([1, 2])"), watched(LOOP), []),
        "plain Python skips it too": (UNPROTECTED, UNPROTECTED, []),
        "swallowed": (
            watched(LOOP),
            watched(f"try:\n   p = 1\n   {LOOP}\n  except BaseException: pass"),
            ["interrupt is lost"],
        ),
    }
)
def test_interrupts(plain, rewritten, expected):
    before = signal.getsignal(interrupts.SIGNAL)
    assert kinds(plain, rewritten) == expected
    assert signal.getsignal(interrupts.SIGNAL) == before


CALLEE = "def g(): return 1\n"
SHELF = "class Shelf:\n def first(self): return 1\nshelf = Shelf()\n"
LOCAL = "h = lambda k=1: k\n UNSEEN(0)\n SHOW[{}]"
NEEDS_A_DISTURBANCE = {
    "raise_error": ("list(SHOW[x] for x in [1])", "[SHOW[x] for x in [1]]", "StopIteration"),
    "patch_builtin": ("SHOW[1]; len([])", "SHOW[1]; 0", "len"),
    "remove_builtins": ("SHOW[1]", "SHOW[1]; type", ""),
    "patch_attribute": ("import math; SHOW[1]; math.prod([])", "import math; SHOW[1]; 1", "math.prod"),
    "shadow_method": (SHELF + "SHOW[1]; shelf.first()", SHELF + "SHOW[1]; Shelf.first(shelf)", "Shelf.first"),
    "replace_code": (CALLEE + "SHOW[1]; SHOW[g()]", CALLEE + "SHOW[1]; SHOW[1]", "g"),
    "replace_local_code": (in_function(LOCAL.format("h()")), in_function(LOCAL.format("1")), "h"),
    "replace_local_defaults": (in_function(LOCAL.format("h()")), in_function(LOCAL.format("h(1)")), "h"),
    "attach_tracer": ("import sys; SHOW[1]", "import sys; SHOW[1]; assert not sys._getframe().f_trace", ""),
    "attach_profiler": ("import sys; SHOW[1]", "import sys; SHOW[1]; assert not sys.getprofile()", ""),
}


@pytest.mark.parametrize("action", NEEDS_A_DISTURBANCE)
def test_difference_that_needs_a_disturbance(action):
    plain, rewritten, name = NEEDS_A_DISTURBANCE[action]
    hooks = sys.gettrace(), sys.getprofile()
    assert not kinds(plain, rewritten)
    assert kinds(plain, rewritten, Disturbance(1, action, name))
    assert not kinds(plain, plain, Disturbance(1, action, name))
    assert (sys.gettrace(), sys.getprofile()) == hooks


@pytest.mark.parametrize("action", ["attach_tracer", "attach_profiler"])
def test_a_tracer_may_see_other_frames(action):
    plain, inlined = CALLEE + in_function("SHOW[1]; SHOW[g()]"), CALLEE + in_function("SHOW[1]; t = 1; SHOW[t]")
    assert not kinds(plain, inlined, Disturbance(1, action, ""))


@pytest.mark.parametrize(
    ("body", "action", "is_fault"),
    [
        ("LOG.append(x)", "replace_code", False),
        ("LOG.append(x)", "patch_global", True),
        ("UNSEEN(x)", "replace_code", True),
        ("LOG.append(x); UNSEEN(x)", "replace_code", True),
        ("h(x)", "replace_code", True),
    ],
)
def test_only_a_loop_with_no_unseen_call_may_keep_old_code(body, action, is_fault):
    program = CALLEE + "def h(x): UNSEEN(x)\n" + in_function(f"for x in 1, 2:\n  {body}\n  SHOW[{{}}]")
    assert bool(kinds(program.format("g()"), program.format("1"), Disturbance(1, action, "g"))) == is_fault


def test_marshal_refuses_a_helper_among_the_constants():
    source = in_function("SHOW[1]")
    [constants] = [code.co_consts for code in nested_code(compile_plain(source)) if code.co_name == "f"]
    rewritten = with_changed_function(source, co_consts=(*constants, len))
    assert kinds(source, rewritten) == []
    assert kinds(source, rewritten, route="marshal") == ["marshal: refused with ValueError"]
    assert kinds(source, source, route="marshal") == []


def test_added_instructions_move_offsets_but_not_positions():
    source = "import sys\n" + in_function("SHOW[1]\n {}\n 1 // 0")
    by_offset = source.format("assert sys._getframe().f_lasti < {}")
    limit = next(limit for limit in range(0, 400, 2) if not kinds(source.format("pass"), by_offset.format(limit)))
    assert kinds(source.format("pass"), by_offset.format(limit), route="bytecode")
    assert not kinds(source.format("pass"), source.format("p += 0"), route="bytecode")


def test_shipped_code_has_no_cellopt_and_may_lack_entries(monkeypatch):
    monkeypatch.setattr(builtins, "__cellopt__", types.SimpleNamespace(), raising=False)
    assert kinds("SHOW[1]", "SHOW[1]; __cellopt__") == []
    assert kinds("SHOW[1]", "SHOW[1]; __cellopt__", route="shipping") == ["shipping: effect became NameError"]
    plain, inlined = in_function("(lambda: 1 // 0)()"), in_function("1 // 0")
    assert kinds(plain, inlined)
    assert not list(Trial(plain).breaches(compile_plain(inlined), Variant(route="shipping")))


@pytest.mark.parametrize("route", ROUTES)
def test_plain_against_plain_finds_nothing(route):
    variant = Variant(route=route)
    for seed in range(list(ROUTES).index(route), 160, len(ROUTES)):
        source, _ = program_for(seed)
        trial = Trial(source)
        disturbances = list(random_disturbances(source, trial.plain_run(variant), Random(seed)))
        assert not trial.findings_on_route(compile_plain(source), variant, disturbances), seed


def test_added_instructions_change_no_plain_program():
    sources = [program_for(seed)[0] for seed in range(15)]
    # `bytecode` cannot read every t-string, and `UNSEEN` logs the bytecode that it is given.
    for source in (source for source in sources if 't"' not in source and "UNSEEN" not in source):
        assert not kinds(source, instrumented(compile_plain(source))), source


def test_layout_changes_only_positions():
    for seed in range(40):
        source = ast.unparse(ast.parse(program_for(seed)[0])) + "\n"
        laid_out = lay_out(source, Scope(Program(Random(seed), wrong_calls=False)))
        assert laid_out != source
        assert ast.dump(ast.parse(laid_out)) == ast.dump(ast.parse(source))


def test_every_theme_is_used():
    programs = [Program(Random(seed), wrong_calls=True) for seed in range(100)]
    for program in programs:
        draft(program)
    assert {theme for program in programs for theme in program.themes} == THEMES.keys()


def test_most_programs_run_to_their_end():
    worlds = [run(compile_plain(program_for(seed)[0]), Variant()) for seed in range(100)]
    assert sum(not world.errors and world.events > 5 for world in worlds) > 50


def test_shrinking_keeps_only_what_fails():
    source = "a = 1\nif a:\n    b = [2, (3 + needle) * 4]\nc = 5\n"
    assert shrink(source, lambda candidate: "needle" in candidate and is_python(candidate), seconds=60) == "needle\n"


def test_shrinking_keeps_a_layout_that_is_needed():
    source = "a = 1\nf(\n  2)\nc = 5\n"
    assert shrink(source, lambda candidate: "f(\n" in candidate, seconds=60) == "f(\n  2)\n"


def is_python(source):
    try:
        return bool(ast.parse(source))
    except SyntaxError:
        return False


def test_a_crash_or_hang_costs_one_item():
    def work(item):
        if item == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        while item == "hang":
            pass
        return item.upper()

    assert dict(isolated_map(work, ["a", "crash", "hang", "b"], seconds=0.2)) == {
        "a": "A",
        "crash": Death("crash with status -9"),
        "hang": Death("hang"),
        "b": "B",
    }
