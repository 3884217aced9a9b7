"""Item 8 of the contract: nothing is released early, and nothing outlives the next call or its statement."""

import gc
import types
from traceback import walk_tb
from typing import NamedTuple

from tests.generated.frames import callers


class Moment(NamedTuple):
    """An event, a call of a patch, or the end of a statement."""

    released: int  # how many things had been released
    releases_are_due: bool
    module_names: int
    logged: int  # how long the log was


class Swept(NamedTuple):
    """What, at one moment, was alive for one reason only."""

    in_cycles: set
    in_tracebacks: set


def sweep(world):
    """This spoils the rest of the run, so it is done in a run of its own."""
    start = len(world.released)
    gc.collect()
    middle = len(world.released)
    drop_tracebacks(world.namespace)
    gc.collect()
    return Swept(set(world.released[start:middle]), set(world.released[middle:]))


def drop_tracebacks(namespace):
    def is_of_this_run(entry):
        """A finished generator's frame has no caller, so the newest entry may not tell."""
        return any(frame.f_globals is namespace for last, _ in walk_tb(entry) for frame in callers(last))

    for each in gc.get_objects():
        if issubclass(type(each), BaseException) and is_of_this_run(each.__traceback__):
            each.__traceback__ = None
        elif type(each) is types.TracebackType and is_of_this_run(each):  # `__exit__` has one as an argument
            each.tb_next = None


def breaches(want, got, sweep_plain, sweep_optimized):
    """(kind, detail) for the first late and the first early release, given two runs with the same log.

    The last two arguments run the program again, and give what `sweep` finds at a moment.
    """
    if want.moments == got.moments and want.released == got.released:
        return
    found, may_go_early = {}, set()
    for index, (plain, moment) in enumerate(zip(want.moments, got.moments, strict=True)):
        wanted, released = set(want.released[: plain.released]), set(got.released[: moment.released])
        late = wanted - released if plain.releases_are_due and "late release" not in found else set()
        if late:  # a stored frame may keep the owner's variables alive
            late -= sweep_optimized(index).in_tracebacks
        # With `rewrite_signatures`, there may be no `args` to keep an argument alive.
        early = set() if want.rewrite_signatures or "early release" in found else released - wanted
        if early - may_go_early:
            may_go_early.update(*sweep_plain(index))
        wrong = {
            "late release": sorted(map(name_of, late)),
            "early release": sorted(map(name_of, early - may_go_early)),
            "module holds other names": ["globals"] if moment.module_names != plain.module_names else [],
        }
        for kind, things in wrong.items():
            if things:
                before = want.log[max(plain.logged - 4, 0) : plain.logged]
                found.setdefault(kind, "\n  ".join([f"{', '.join(things)}, at moment {index}, after:", *before]))
    yield from found.items()


def name_of(released):
    return f"object number {released}" if isinstance(released, int) else f"cleanup {released[0]}"
