"""The generator earns trust by finding faults: each row breaks one safety condition of the optimizer."""

import sys
from contextlib import closing

import pytest

from cellopt.analysis import captures, scopes
from cellopt.analysis.exposure import Exposure
from cellopt.emit import finish, interrupts, landing_pads, releases
from cellopt.emit.slots import Slots
from cellopt.rewrite.core.bindings import Local
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.inline import callees
from tests.generated.campaign import HANG_SECONDS, examine_seed, in_child
from tests.generated.isolation import isolated_map
from tests.passes.checks import rows

MOST_PROGRAMS = 3000


def always(result):
    return lambda *_: result


# The last number is a seed that shows it. If the generator changes, the search goes on from there.
MUTATIONS = rows(
    everything_is_bound=(scopes.Variable, "bound_at", always(True), 115),
    nothing_changes_in_an_expression=(scopes.Variable, "steady", True, 43),
    operands_are_not_saved=(Cursor, "is_atom", always(True), 1),
    module_functions_are_not_guarded=(callees.Callee, "_is_unchanged", always([]), 3),
    nothing_is_assigned_after_capture=(captures, "assignment_after", always(None), 811),
    # Variables at unseen calls
    no_variable_has_to_exist=(Exposure, "needed_at", always([]), 56),
    no_inlined_variable_is_looked_up=(Exposure, "is_looked_up", always(False), 126),
    no_name_misleads_a_callee=(Slots, "_misleads", always(False), 52),
    # Releases
    temporaries_are_not_released=(Cursor, "release", always(None), 3),
    temporaries_outlive_their_call=(Cursor, "end_call", lambda cx, value, *_: value, 3),
    operands_outlive_their_last_load=(releases, "move_operands", always(None), 64),
    # Landing pads
    errors_release_nothing=(landing_pads.PadWriter, "_release", always(None), 1),
    stop_iteration_is_not_converted=(landing_pads, "kind_of", always(""), 21),
    boxes_are_not_shown=(landing_pads.PadWriter, "_restore_variables", always(None), 29),
    tracebacks_show_no_later_change=(Local, "share_with_traceback", always(None), 1169),
    # Interrupts
    backward_jumps_keep_their_gaps=(interrupts, "cover_backward_jumps", always(None), 2),
    errors_go_to_the_handler_before=(interrupts, "protect_lookups", always(None), 180),
)


def differences(seed):
    return [finding.kind for finding in examine_seed(seed, False)[0] if not finding.kind.startswith("pass failed")]


@pytest.mark.skipif(sys.version_info[:2] != (3, 13), reason="this checks the generator, so one version is enough")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("owner, name, broken, first_seed", MUTATIONS)
def test_broken_condition_is_found(owner, name, broken, first_seed, monkeypatch):
    monkeypatch.setattr(owner, name, broken)
    monkeypatch.setattr(finish, "faults", always([]))  # the verifier would stop some of these before they ran
    with closing(isolated_map(differences, range(first_seed, first_seed + MOST_PROGRAMS), HANG_SECONDS)) as outcomes:
        seed = next((seed for seed, outcome in outcomes if outcome), None)
    assert seed is not None, "no program shows it"
    monkeypatch.undo()
    assert in_child(lambda: differences(seed)) == [], "the program differs without the mutation too"
