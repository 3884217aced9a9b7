"""The comparison finds what the contract forbids, and only that."""

import os
import signal

import pytest

from tests.generated.campaign import program_for
from tests.generated.compare import Variant, difference, run
from tests.generated.isolation import Death, isolated_map
from tests.generated.shrink import shrink
from tests.generated.world import Disturbance
from tests.oracle import compile_plain

pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")

CLOSED = "def g():\n try: yield\n finally: CLEANUP[1]\n"
CASES = {
    "order of effects": ("VALUE[1] + 1; VALUE[2] + 1", "VALUE[2] + 1; VALUE[1] + 1", "effect became effect"),
    "columns": ("1 // 0", "1 //  0", "traceback entry became traceback entry"),
    "late release": ("VALUE[1]; LIVE[0]; a = 0", "a = VALUE[1]; LIVE[0]", "late release"),
    "early release": ("a = HELD[1]; STILL[1]", "a = 0; HELD[1]; STILL[1]", "effect became early release"),
    "late cleanup": (CLOSED + "a = next(g()); LIVE[0]", CLOSED + "a = g(); next(a); LIVE[0]", "late cleanup"),
    "a cycle may go earlier": ("a = [VALUE[1]]; a += [a]; a = 0; LIVE[0]", "VALUE[1]; a = 0; LIVE[0]", None),
    "the caller's statement is not over": (
        "VALUE[1]; a = 0; ENTER[1]; LIVE[1]",
        "a = VALUE[1]; ENTER[1]; LIVE[1]",
        None,
    ),
}


def kind_of_difference(plain, rewritten, disturbance=None):
    found = difference(*(run(compile_plain(source), Variant(), disturbance) for source in (plain, rewritten)))
    return found and found[0]


@pytest.mark.parametrize(("plain", "rewritten", "kind"), CASES.values(), ids=CASES)
def test_kind_of_difference(plain, rewritten, kind):
    assert kind_of_difference(plain, rewritten) == kind


@pytest.mark.parametrize(
    ("plain", "rewritten", "disturbance"),
    [
        ("list(SHOW[x] for x in [1])", "[SHOW[x] for x in [1]]", Disturbance(1, "raise_error", "StopIteration")),
        ("SHOW[1]; len([])", "SHOW[1]; 0", Disturbance(1, "patch_builtin", "len")),
        ("SHOW[1]", "SHOW[1]; type", Disturbance(1, "remove_builtins", "")),
        ("def f(): return 1\nSHOW[1]; SHOW[f()]", "def f(): 1\nSHOW[1]; SHOW[1]", Disturbance(1, "replace_code", "f")),
    ],
)
def test_difference_that_needs_a_disturbance(plain, rewritten, disturbance):
    assert kind_of_difference(plain, rewritten) is None
    assert kind_of_difference(plain, rewritten, disturbance)


def test_most_programs_run_to_their_end():
    worlds = [run(compile_plain(program_for(seed)[0]), Variant()) for seed in range(100)]
    assert sum(not world.errors and world.events > 5 for world in worlds) > 50


def test_shrinking_keeps_only_what_fails():
    source = "a = 1\nif a:\n    b = [2, (3 + needle) * 4]\nc = 5\n"
    assert shrink(source, lambda candidate: "needle" in candidate, seconds=60) == "needle\n"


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
