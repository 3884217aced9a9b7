"""Gives temporaries their final slots and names.

Temporaries that are never bound together share a slot, since each slot costs every call some time. A variable of
inlined code gets its written name where that is free. Any other temporary gets one that is no identifier.
"""

import ast
import re
from typing import Any

from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.emit.flow import State
from cellopt.emit.instructions import Instruction
from cellopt.emit.listing import MOVE, RELEASE, SLOT_USERS, Listing, mask, members
from cellopt.rewrite.core.bindings import Frame

SUFFIX = re.compile(r"\.\d+")  # from `Job.fresh`


class NeedsFrames(Exception):
    """Inlined code would show a callee the wrong variables. It is tried again with these scopes not inlined."""

    def __init__(self, reasons: dict[Scope, str]) -> None:
        self.reasons = reasons


class Slots:
    def __init__(self, listing: Listing, states: dict[Instruction, State]) -> None:
        self.listing, self.job = listing, listing.job
        self.clashes: dict[int, int] = {}  # for each slot, those that are bound when it is used
        self.bound_at_calls: dict[Frame | None, int] = {}
        for step, state in states.items():
            if step.name in SLOT_USERS or step.name in (RELEASE, MOVE) and state.possible >> step.argument & 1:
                self.note_use(step.argument, state.possible)
            elif step.name.startswith("CALL") and "INTRINSIC" not in step.name:
                self.bound_at_calls[state.frame] = self.bound_at_calls.get(state.frame, 0) | state.possible
        self.wanted = {slot: name for slot in listing.temporaries if (name := self._wanted_name(slot))}
        self.names: dict[int, str] = {}
        self.reasons: dict[Scope, str] = {}

    def note_use(self, slot: int, bound: int) -> None:
        self.clashes[slot] = self.clashes.get(slot, 0) | bound

    def _wanted_name(self, slot: int) -> str:
        local = self.listing.temporaries[slot]
        variable = local.shows
        # At the top level, reading `f_locals` would delete the global that is named like an empty slot.
        if variable is None or local.unit.scope.is_top_level:
            return ""
        is_needed = slot < self.listing.parameters or self.job.exposure.is_looked_up(variable)
        return variable.name if is_needed or not self._misleads(variable) else ""

    def _misleads(self, variable: Variable) -> bool:
        """A callee that meets this name in a frame which should not have it would miss a global, or get a function.

        Nothing is known of a variable of the code around the analysed function, so it may hold a function too.
        """
        parents = variable.scope.facts.parent
        is_function = any(
            isinstance(store, Function) or isinstance(getattr(parents.get(store), "value", None), ast.Lambda)
            for store in (*variable.stores, *variable.inner_stores)
        )
        return is_function or variable.is_foreign or self.job.module.hides(variable.name)

    def assign(self) -> dict[str, Any]:
        """Renumber the instructions, and return keywords for `code.replace`. Raises `NeedsFrames`."""
        listing, code = self.listing, self.listing.code
        first_free = len(dict.fromkeys(code.co_varnames + code.co_cellvars))
        free = range(first_free, first_free + len(code.co_freevars))
        cells = mask(*(listing.slot_of[name] for name in code.co_cellvars))
        self.names = {slot: name for slot, name in enumerate(listing.slots) if slot not in listing.temporaries}
        self.names.update({slot: SUFFIX.sub("", listing.slots[slot]) for slot in free})
        private_cells = listing.late_cells & ~mask(*self.wanted)  # no frame shows these, so they can share too
        self._name_temporaries(cells & ~private_cells | mask(*free) | (1 << listing.parameters) - 1)
        self._check_callees_view(cells | mask(*free))
        if self.reasons:
            raise NeedsFrames(self.reasons)
        # A cell that is made late is a local too, as for a comprehension. Others have their slots after the locals.
        only_cells = [slot for slot in members(cells & ~listing.late_cells) if slot >= len(code.co_varnames)]
        last = [*only_cells, *free]
        varnames = list(dict.fromkeys(self.names[slot] for slot in sorted(self.names.keys() - {*last})))
        numbers = {name: number for number, name in enumerate(varnames)}
        renumbered = {slot: numbers.get(name, 0) for slot, name in self.names.items()}
        renumbered.update({slot: number for number, slot in enumerate(last, len(varnames))})
        for step in listing.steps:
            if step.name in SLOT_USERS:
                step.argument = renumbered[step.argument]
        return {
            "co_varnames": tuple(varnames),
            "co_nlocals": len(varnames),
            "co_cellvars": tuple({self.names[slot]: 0 for slot in sorted(members(cells), key=renumbered.__getitem__)}),
            "co_freevars": tuple(self.names[slot] for slot in free),
        }

    def _name_temporaries(self, unshared: int) -> None:
        listing, exposure = self.listing, self.job.exposure
        # For each name, the slots that have it, and those which are bound when one of them is used.
        groups = {name: [1 << slot, self.clashes.get(slot, 0)] for slot, name in self.names.items()}
        anonymous: list[str] = []

        def joins(slot: int, name: str) -> bool:
            own, clashes = 1 << slot, self.clashes.get(slot, 0)
            group = groups.setdefault(name, [0, 0])
            if group[0] and ((group[0] | own) & unshared or group[0] & clashes or group[1] & own):
                return False
            group[:], self.names[slot] = (group[0] | own, group[1] | clashes), name
            return True

        def is_needed(slot: int) -> bool:
            variable = listing.temporaries[slot].shows
            return slot < listing.parameters or bool(variable and exposure.is_looked_up(variable))

        for slot in sorted(listing.temporaries, key=lambda slot: not is_needed(slot)):
            if slot in self.wanted and joins(slot, self.wanted[slot]):
                continue
            local = listing.temporaries[slot]
            if is_needed(slot) and local.shows and local.inlined_in:
                self.reasons[local.inlined_in] = (
                    f"code that it calls may look up `{local.shows.name}`, and its owner has that name too; rename one"
                )
            if not any(joins(slot, name) for name in anonymous):
                anonymous.append(f"<{len(anonymous) + 1}>")
                joins(slot, anonymous[-1])

    def _check_callees_view(self, cells: int) -> None:
        """While one frame makes an unseen call, the variables of the others in it must not mislead the callee."""
        listing, exposure = self.listing, self.job.exposure
        assert listing.unit or not listing.temporaries
        if not listing.unit or not listing.unit.frames:
            return
        root = listing.unit.scope
        written = {variable.name: variable for variable in (*root.free, *root.variables.values())}
        for frame, bound in self.bound_at_calls.items():
            scope = frame.scope if frame else root
            if not exposure.looking_calls(scope):
                continue
            own = {*scope.free}.union(*(inner.variables.values() for inner in scope.sharing_its_frame()))
            for slot in members(bound | cells):
                name, local = self.names[slot], listing.temporaries.get(slot)
                variable = local.shows if local else written.get(name)
                if name.isidentifier() and variable and variable not in own and self._misleads(variable):
                    blamed = frame.scope if frame else local and local.inlined_in
                    reason = (
                        f"code that is called meanwhile would find `{name}` in the frame, where plain Python has none"
                    )
                    self.reasons.update({blamed: reason} if blamed else {})
