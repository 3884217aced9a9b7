"""The generator earns trust by finding faults: each row breaks one safety condition of the optimizer."""

import sys

import pytest

from cellopt.analysis import captures, scopes
from cellopt.rewrite.core import cursor
from cellopt.rewrite.inline import callees
from cellopt.rewrite.lower import handlers
from tests.generated.campaign import examine_seed, in_child
from tests.generated.isolation import Death

MOST_PROGRAMS = 1500


def without_generators(wrap):
    return lambda cx, body, temps, mode, converts, at: wrap(cx, body, temps, mode, False, at)


MUTATIONS = {
    "everything_is_bound": (scopes.Variable, "bound_at", lambda *_: True),
    "nothing_changes_in_an_expression": (scopes.Variable, "steady", True),
    "operands_are_not_saved": (cursor.Cursor, "is_atom", lambda *_: True),
    "temporaries_are_not_released": (cursor.Cursor, "release", lambda *_: None),
    "module_functions_are_not_guarded": (callees, "_is_unchanged", lambda *_: []),
    "nothing_is_assigned_after_capture": (captures, "assignment_after", lambda *_: None),
    "stop_iteration_is_not_converted": (handlers, "wrap", without_generators(handlers.wrap)),
}


@pytest.mark.skipif(sys.version_info[:2] != (3, 13), reason="this checks the generator, so one version is enough")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MUTATIONS)
def test_broken_condition_is_found(name, monkeypatch):
    monkeypatch.setattr(*MUTATIONS[name])

    def shows_a_difference(seed):
        outcome = in_child(lambda: [finding.kind for finding in examine_seed(seed, False)[0]])
        return isinstance(outcome, Death) or any(not kind.startswith("pass failed") for kind in outcome)

    assert any(map(shows_a_difference, range(MOST_PROGRAMS)))
