"""Checks that no error can slip past an `except`, `finally` or `with` through a hole in the exception table.

A region is the code that one of these protects, and is named by the place of its handler, which starts with
PUSH_EXC_INFO. An entry may lead there directly, or through handlers that tidy up and raise the error again.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from cellopt import versions
from cellopt.emit.instructions import ENDS_FLOW, OPCODES
from cellopt.emit.verify.flow import INTERRUPTS_PRECEDE_TARGET, interrupted_unit
from cellopt.emit.verify.listing import Entry, Listing, any_of

GAP = "is outside the handler of the code around it"
PUSH_EXC_INFO = OPCODES["PUSH_EXC_INFO"]
NOT_NOP = re.compile(any_of(OPCODES.keys() - {"NOP"}))
EXIT = re.compile(any_of(ENDS_FLOW))
# How CPython's handlers of statements start, where they push no offset.
FIRST_INSTRUCTIONS = ("PUSH_EXC_INFO", "END_ASYNC_FOR", "CLEANUP_THROW")
# Where a handler has done tidying up. The last two gather the errors of `except*`.
PASS_ERROR_ON = ("RERAISE", *FIRST_INSTRUCTIONS, "PREP_RERAISE_STAR", "CALL_INTRINSIC_2")
WAY_OUT = re.compile(any_of([*PASS_ERROR_ON, "JUMP_FORWARD", "JUMP_BACKWARD_NO_INTERRUPT"]))


def handler_faults(listing: Listing) -> Iterator[str]:
    if not listing.entries:
        return
    regions = _Regions(listing)
    loops = [jump for jump, target in listing.targets.items() if target <= jump and listing.step(jump).is_interruptible]
    for jump in loops:
        if regions.swallows(listing.entry(interrupted_unit(listing, jump))):
            yield listing.describe(jump, "can be interrupted under a handler that swallows the error")
    for entry in listing.entries if not INTERRUPTS_PRECEDE_TARGET else ():
        for unit in entry.start, entry.end:  # the handler changes here
            if unit < len(listing.words) and listing.step(unit).name in versions.ENTER_FRAMES:
                if _handler(listing.entry(unit)) != _handler(listing.entry(unit - 1)):
                    yield listing.describe(unit, "would give its callee's error to the handler before it")
    if PUSH_EXC_INFO in listing.operations:
        for unit in sorted({*filter(regions.skips_handler, loops), *regions.holes()}):
            yield listing.describe(unit, GAP)


def _handler(entry: Entry | None) -> int | None:
    return entry.target if entry else None


class _Regions:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.by_handler: dict[int, frozenset[int]] = {}

    def swallows(self, entry: Entry | None) -> bool:
        """Whether this handler carries on as if nothing had happened, as that of a guard does."""
        if not entry or entry.pushes_offset:
            return False
        listing = self.listing
        name = listing.step(entry.target).name
        restores_comprehension = name == "SWAP" and listing.step(listing.before(entry.target)).ends_flow
        return name not in FIRST_INSTRUCTIONS and not restores_comprehension

    def around(self, unit: int) -> frozenset[int]:
        """The regions that an error at this place is in."""
        entry = self.listing.entry(unit)
        if not entry:
            return frozenset()
        target = entry.target
        if target not in self.by_handler:
            self.by_handler[target] = frozenset()  # in case a handler covers itself
            outer = self.around(target if self.swallows(entry) else self.way_out(target))
            self.by_handler[target] = outer | {target} if self.listing.operations[target] == PUSH_EXC_INFO else outer
        return self.by_handler[target]

    def way_out(self, unit: int) -> int:
        """The instruction by which the handler at this place passes its error on."""
        followed = set()
        while found := WAY_OUT.search(self.listing.operations, unit):
            unit = found.start()
            if unit not in self.listing.targets or unit in followed:
                break
            followed.add(unit)
            unit = self.listing.targets[unit]
        return unit

    def skips_handler(self, jump: int) -> bool:
        """Whether a signal at this backward jump would miss a region that both its ends are in.

        From 3.12 CPython turns a conditional jump backwards into a forward one over a JUMP_BACKWARD, and up to 3.14 it
        leaves that out of the table, on 3.13 and 3.14 with the forward one. So it is judged by the test before them.
        """
        listing = self.listing
        source, unit = self.around(jump), listing.before(jump)
        if listing.step(unit).name == "NOT_TAKEN":
            unit = listing.before(unit)
        if not source and listing.step(unit).name.startswith("POP_JUMP_IF"):
            source = self.around(unit) or self.around(listing.before(unit))
        return not source & self.around(listing.targets[jump]) <= self.around(interrupted_unit(listing, jump))

    def holes(self) -> Iterator[int]:
        """A region is only ever entered at its start. Code that leads into the middle of one belongs to it."""
        listing = self.listing
        firsts: dict[int, int] = {}  # the first instruction of each region that does anything
        for entry in listing.entries:
            for region in self.around(entry.start).difference(firsts):
                first = NOT_NOP.search(listing.operations, entry.start)
                firsts[region] = first.start() if first else entry.start
        jumps_to = defaultdict(list)
        for jump, target in listing.targets.items():
            jumps_to[target].append(jump)

        def sources(unit: int) -> list[int]:
            before = listing.before(unit)
            jumps = [jump for start in range(before + 1, unit + 1) for jump in jumps_to.get(start, ())]
            return jumps if before < 0 or listing.step(before).ends_flow else [*jumps, before]

        for unit in {*jumps_to, *(entry.start for entry in listing.entries)}:
            for region in self.around(unit):
                # A jump to the start, as at the end of `while True: try: ...`, may be inside the region or outside.
                if min(unit, listing.targets.get(listing.after(unit - 1), unit)) <= firsts[region]:
                    continue
                pending, seen = sources(unit), set()
                while pending:
                    source = pending.pop()
                    if source not in seen and region not in self.around(source):
                        seen.add(source)
                        if not self.needs_handler(source):
                            pending += sources(source)
                        elif self.up_to_exit(unit) != self.up_to_exit(firsts[region]):
                            yield source

    def up_to_exit(self, unit: int) -> list[int]:
        """A region can start in several places, as CPython copies a short block that ends in `raise` or `return`."""
        listing = self.listing
        first, last = NOT_NOP.search(listing.operations, unit), EXIT.search(listing.operations, unit)
        return listing.words[first.start() if first else unit : last.end() if last else None]

    def needs_handler(self, unit: int) -> bool:
        step = self.listing.step(unit)
        if step.is_interruptible and INTERRUPTS_PRECEDE_TARGET and step.ends_flow:
            return False  # its own entry is never looked up
        if step.name == "TO_BOOL" and versions.THREADED_TESTS_ESCAPE_HANDLERS:
            return False  # plain Python has this hole too, and a program can tell whether it is there
        return step.raises and not self.swallows(self.listing.entry(unit))
