"""Replaces what each marker has compiled to by the instructions that it stands for."""

import dis
from collections.abc import Callable
from typing import Any, NamedTuple

from cellopt import versions
from cellopt.emit.instructions import OPCODES, Handler, Instruction
from cellopt.emit.listing import CHECKED_LOAD, LOADS, RELEASE, Listing
from cellopt.ir.markers import LOOKUP, PROBE, RUNTIME, Kind, Marker
from cellopt.rewrite.core.bindings import ExpectedCode, Region

LIST_TO_TUPLE = ("LIST_TO_TUPLE", 0) if "LIST_TO_TUPLE" in OPCODES else ("CALL_INTRINSIC_1", 6)  # pycore_intrinsics.h
ADDERS = {list: "LIST_APPEND", set: "SET_ADD", dict: "MAP_ADD"}
MAKERS = ("BINARY_", "BUILD_", "CALL", "COMPARE_OP", "CONTAINS_OP", "IS_OP", "LOAD_", "UNARY_")  # of a new reference
COMMON_VALUES = getattr(dis, "_common_constants", ())  # what LOAD_COMMON_CONSTANT can load, from 3.14
COMMON_CONSTANTS = {value.__name__: index for index, value in enumerate(COMMON_VALUES) if callable(value)}


class Replaced(NamedTuple):
    handlers: dict[Region, set[Handler | None]]  # several, since the compiler copies a `finally` block
    probes: list[tuple[Instruction, Instruction]]  # the two loads of each


def replace_markers(listing: Listing, markers: dict[str, Marker]) -> Replaced:
    replacer = _Replacer(listing, markers)
    replacer.run()
    return replacer.replaced


class _Replacer:
    """An instruction that goes becomes a NOP, so that jumps to it stay valid."""

    def __init__(self, listing: Listing, markers: dict[str, Marker]) -> None:
        self.listing, self.markers, self.steps = listing, markers, listing.steps
        self.replaced = Replaced({}, [])
        self.targets = {step.target for step in self.steps}
        self.added: dict[Instruction, list[Instruction]] = {}  # after each of these
        self.index = 0
        self.opens_early = False
        self.unwanted: set[Handler | None] = set()
        self.kept: dict[Handler, set[object]] = {}  # the held collections that each handler leaves on the stack

    def run(self) -> None:
        names = self.listing.names
        for self.index, step in enumerate(self.steps):  # noqa: B020
            if step.name == "LOAD_ATTR" or step.name == "LOAD_METHOD":
                if marker := self.markers.get(names[step.argument >> versions.ATTRIBUTE_FLAG_BITS]):
                    is_called = step.name == "LOAD_METHOD" or bool(step.argument & versions.ATTRIBUTE_FLAG_BITS)
                    if is_called != (marker.kind is Kind.PAIR):
                        raise AssertionError(f"{marker.attr} was {'' if is_called else 'not '}compiled as a method")
                    self._own_operand()
                    step.name = "NOP"
                    REPLACERS[marker.kind](self, step, marker)
            elif step.name == "LOAD_GLOBAL" and (name := names[step.argument >> 1]).startswith((LOOKUP, PROBE)):
                self._look_up(step, name[len(LOOKUP) :], name.startswith(PROBE))
            elif step.name == "MAKE_CELL" and self.listing.late_cells >> step.argument & 1 and not step.position[0]:
                step.name = "NOP"  # the prologue's
        if self.opens_early:
            self._open_early()
        self.listing.steps = [each for step in self.steps for each in (step, *self.added.get(step, ()))]
        if self.unwanted:
            self._replace_handlers(self._wanted)
        if self.kept:
            self._replace_handlers(self._deepened)

    def _replace_handlers(self, replacement: Callable[[Handler | None], Handler | None]) -> None:
        for step in self.listing.steps:
            step.handler = replacement(step.handler)
        for region, handlers in self.replaced.handlers.items():
            self.replaced.handlers[region] = set(map(replacement, handlers))

    def _wanted(self, handler: Handler | None) -> Handler | None:
        while handler and handler in self.unwanted:
            assert handler.target.handler, "a `finally` block has a handler that tidies up after it"
            handler = handler.target.handler.target.handler
        return handler

    def _deepened(self, handler: Handler | None) -> Handler | None:
        return handler and handler._replace(depth=handler.depth + len(self.kept.get(handler, ())))

    def _add(self, step: Instruction, name: str, argument: int = 0) -> Instruction:
        added = Instruction(name, argument, step.position, step.handler)
        self.added.setdefault(step, []).append(added)
        return added

    def _beside(self, direction: int, expected: str = "", skipping: int = 0) -> Instruction:
        index = self.index
        for _ in range(skipping + 1):
            index += direction
            while self.steps[index].name in ("NOP", RELEASE):
                index += direction
        if expected and self.steps[index].name != expected:
            raise AssertionError(f"expected {expected}, not {self.steps[index].name}")
        return self.steps[index]

    def _next(self, name: str) -> Instruction:
        return next(self.steps[at] for at in range(self.index, len(self.steps)) if self.steps[at].name == name)

    def _own_operand(self) -> None:
        """A marker uses its operand up, so the compiler may have borrowed it. The next user might keep it."""
        for index in range(self.index, 0, -1) if "LOAD_FAST_BORROW" in OPCODES else ():
            before = self.steps[index - 1]
            is_operand = index == self.index
            if self.steps[index] in self.targets:
                return  # nothing is borrowed from one block to the next
            if before.name == "LOAD_FAST_BORROW":
                before.name = "LOAD_FAST"
            # Otherwise, as after `:=`, it may come from any load of this block.
            if is_operand and before.name.startswith(MAKERS):
                return

    def _look_up(self, step: Instruction, attribute: str, is_probe: bool) -> None:
        is_called = step.argument & 1
        if attribute in COMMON_CONSTANTS and not is_called:
            step.name, step.argument = "LOAD_COMMON_CONSTANT", COMMON_CONSTANTS[attribute]
            return
        null_is_below = is_called and not versions.NULL_FOLLOWS_CALLEE
        step.argument = self.listing.name_index(RUNTIME) << 1 | null_is_below
        load = self._add(step, "LOAD_ATTR", self.listing.name_index(attribute) << versions.ATTRIBUTE_FLAG_BITS)
        if is_called and not null_is_below:
            self._add(step, "PUSH_NULL")
        if is_probe:
            self.replaced.probes.append((step, load))

    def _open_early(self) -> None:
        """Move the first `iter` ahead of the making of the generator, where 3.15 has it in a generator expression."""
        names = [step.name for step in self.steps]
        start, end = names.index("RETURN_GENERATOR"), names.index("GET_ITER") + 1
        load = names.index("LOAD_FAST", start)
        resume = Instruction("RESUME", versions.GENERATOR_EXPRESSION_RESUME, self.steps[load].position)
        for step in self.steps[load:end]:
            step.handler = None
        self.steps[start:end] = [resume, *self.steps[load:end], *self.steps[start:load]]

    # One method for each kind of marker. `step` is the marker's own instruction, which is a NOP by now.

    def on_opaque(self, step: Instruction, marker: Marker) -> None:
        before, after = self._beside(-1), self._beside(1)
        if after.name == "TO_BOOL" and before.name in ("IS_OP", "CONTAINS_OP"):
            between = self.steps[self.steps.index(before, max(self.index - 20, 0)) + 1 : self.index + 2]
            if after in between and self.targets.isdisjoint(between):  # no other operand jumps in
                after.name = "NOP"

    def on_then_release(self, step: Instruction, marker: Marker) -> None:
        slot_of = self.listing.slot_of
        for slot in dict.fromkeys(slot_of[local.name] for local in marker.data if local.name in slot_of):
            self._add(step, RELEASE, slot)
        if marker.kind is Kind.THEN_RELEASE:
            self.on_opaque(step, marker)

    def on_code(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = "NOP"
        step.name, step.argument = "LOAD_CONST", self.listing.constant_index(ExpectedCode(marker.data))

    def on_forward(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1, "BUILD_MAP", skipping=1).name = self._beside(1, "DICT_MERGE").name = "NOP"

    def on_method(self, step: Instruction, marker: Marker) -> None:
        lookup, receiver = self._beside(-1, "LOAD_ATTR"), self._beside(-1, skipping=1)
        if versions.ATTRIBUTE_FLAG_BITS:
            lookup.argument |= 1
        else:
            lookup.name = "LOAD_METHOD"
        if receiver.name == "LOAD_FAST_BORROW":  # the lookup hands that very reference on, and it is stored
            receiver.name = "LOAD_FAST"
        self._beside(1, "UNPACK_SEQUENCE").name = "NOP"
        slot = self.listing.slot_of[marker.data.name]
        self.listing.saved |= 1 << slot
        for load in self.steps:
            if load.name in LOADS and load.argument == slot:
                load.name = CHECKED_LOAD

    def on_if_bound(self, step: Instruction, marker: Marker) -> None:
        self.replaced.probes.append((self._beside(-1), self._beside(-1)))

    def on_or_null(self, step: Instruction, marker: Marker) -> None:
        load = self._beside(-1)
        load.name, load.argument = ("LOAD_FAST_AND_CLEAR", load.argument) if load.name in LOADS else ("PUSH_NULL", 0)

    def on_pair(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1, "BUILD_LIST").name = "NOP"
        self.on_then_release(step, marker)

    def on_iter(self, step: Instruction, marker: Marker) -> None:
        self._next("GET_ITER").position = step.position

    def on_next(self, step: Instruction, marker: Marker) -> None:
        self._next("FOR_ITER").position = step.position

    def on_iter_now(self, step: Instruction, marker: Marker) -> None:
        step.name, step.argument = "GET_ITER", 0

    def on_opened(self, step: Instruction, marker: Marker) -> None:
        self._next("GET_ITER").name = "PUSH_NULL" if versions.ITERATORS_TAKE_TWO_SLOTS else "NOP"

    def on_early(self, step: Instruction, marker: Marker) -> None:
        self.opens_early = True

    def on_cell(self, step: Instruction, marker: Marker) -> None:
        store = self._beside(1)
        if store.name == "STORE_DEREF":  # otherwise the closure was in code that can never run
            step.name, step.argument, store.name = "STORE_FAST", store.argument, "MAKE_CELL"

    def on_empty_cell(self, step: Instruction, marker: Marker) -> None:
        store = self._beside(1)
        # A RELEASE would be dropped as needless, but a landing pad that fails halfway can leave the last cell there.
        names = ("PUSH_NULL", "STORE_FAST", "MAKE_CELL") if store.name == "STORE_DEREF" else ("NOP", RELEASE, "NOP")
        self._beside(-1).name, step.name, store.name = names
        self._beside(-1).argument, step.argument = 0, store.argument

    def on_store_item(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1, "BUILD_LIST").name = self._beside(1, "POP_TOP").name = "NOP"
        for name, argument in ("SWAP", 3), ("SWAP", 2), ("STORE_SUBSCR", 0):
            self._add(step, name, argument)

    def on_tuple(self, step: Instruction, marker: Marker) -> None:
        step.name, step.argument = LIST_TO_TUPLE

    def on_set(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1, "BUILD_LIST").name = "BUILD_SET"

    def on_hold(self, step: Instruction, marker: Marker) -> None:
        self._beside(1, "POP_TOP").name = "NOP"

    def on_push(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1, "BUILD_LIST").name = self._beside(1, "POP_TOP").name = "NOP"
        step.name, step.argument = ADDERS[marker.data[0]], marker.data[1]

    def on_keep(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = self._beside(1, "POP_TOP").name = "NOP"
        assert step.handler
        self.kept.setdefault(step.handler, set()).add(marker.data)

    def on_take(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = "NOP"

    def on_release(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = self._beside(1, "POP_TOP").name = "NOP"
        self.on_then_release(step, marker)

    def on_no_handler(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = self._beside(1, "POP_TOP").name = "NOP"
        self.unwanted.add(step.handler)

    def on_region(self, step: Instruction, marker: Marker) -> None:
        self._beside(-1).name = self._beside(1, "POP_TOP").name = "NOP"
        self.replaced.handlers.setdefault(marker.data, set()).add(step.handler)


REPLACERS: dict[Kind, Callable[[_Replacer, Instruction, Any], None]] = {
    kind: getattr(_Replacer, "on_" + kind.name.lower())
    for kind in Kind
    if kind not in (Kind.ENTRY, Kind.RESUME)  # the entry fold has taken these out
}
