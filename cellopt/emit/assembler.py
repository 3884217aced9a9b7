"""Turns what the compiler made of a rewritten function into code that can run."""

from itertools import groupby
from types import CodeType
from typing import Any

from cellopt.emit import flow, interrupts, probes, releases
from cellopt.emit.anchors import anchor_handlers
from cellopt.emit.flags import thread_flags
from cellopt.emit.instructions import encode
from cellopt.emit.landing_pads import PadWriter, Routes
from cellopt.emit.listing import Listing, written_position
from cellopt.emit.markers import replace_markers
from cellopt.emit.slots import Slots
from cellopt.ir.markers import Marker
from cellopt.rewrite.core.job import Job
from cellopt.runtime.positions import entries


def assemble(listing: Listing, markers: dict[str, Marker], first_line: int) -> dict[str, Any]:
    """Keywords for `code.replace`."""
    interrupts.close_gaps(listing)
    replaced = replace_markers(listing, markers)
    listing.drop_nops()
    thread_flags(listing)
    listing.drop_unreachable()
    releases.move_operands(listing)
    if listing.unit and listing.job.enabled("dead"):
        releases.drop_repeated_releases(listing, listing.unit.frame_may_outlive)
    listing.drop_nops()
    interrupts.cover_backward_jumps(listing)

    routes = Routes(listing, replaced.handlers)
    routes.claim_reraises()
    states = flow.trace(listing, routes.unwind)
    listing.steps = [step for step in listing.steps if step in states]
    if listing.unit and listing.unit.scope.may_keep_errors:
        releases.release_before_returns(listing, states, routes.released[None])
    listing.stack_size = max(listing.stack_size, max(state.depth for state in states.values()) + 1)
    slots = Slots(listing, states)
    written = {step: step.handler for step in listing.steps}
    added = PadWriter(listing, routes, slots, first_line).write(states)
    added += probes.stubs(listing, replaced.probes, states)
    listing.steps += added

    releases.expand(listing, states)
    listing.drop_nops()
    listing.shorten_jumps()
    anchor_handlers(listing, states, written)
    interrupts.protect_lookups(listing)
    fields = slots.assign()
    fields.update(co_names=listing.used_names(), co_consts=listing.constants, co_stacksize=listing.stack_size)
    for step in listing.steps:
        step.position = listing.written_position(step.position)
    return fields | encode(listing.steps, first_line)


def written_locations(code: CodeType, job: Job, first_line: int) -> bytes:
    """The location table of code that needs nothing else."""
    table: list[int] = []
    for tagged, units in groupby(code.co_positions()):
        position = written_position(tagged, job.stride)
        table += entries(len([*units]), first_line, position)
        first_line = first_line if position[0] is None else position[0]
    return bytes(table)
