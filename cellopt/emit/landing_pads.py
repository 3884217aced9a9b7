"""The code that an error runs on its way out of inlined calls. It costs nothing until something raises.

A pad stands between some instructions and their handler. It hands the variables of the calls that the error leaves to
`runtime.unwinding`, unbinds the temporaries whose statements the error leaves, and raises the error again.

Pads share code only by raising into it, never by a jump. A tool such as `bytecode` works out the depth of each handler
anew, and may leave more on the stack for one pad than for another.
"""

from functools import cache
from types import CodeType

from cellopt import versions
from cellopt.emit.flow import State
from cellopt.emit.instructions import NOWHERE, Handler, Instruction, Position
from cellopt.emit.interrupts import backward_jumps
from cellopt.emit.listing import CELL_LOAD, CHECKED_CELL_LOAD, CHECKED_LOAD, Listing, mask, members
from cellopt.emit.slots import Slots
from cellopt.emit.stand_ins import CellOf, available, kind_of, slots_in, stand_in
from cellopt.ir.markers import RUNTIME
from cellopt.rewrite.core.bindings import Display, ExpectedCode, Frame, Literal, Local, Region, Remade, Shown
from cellopt.runtime.positions import entries
from cellopt.runtime.unwinding import without_entries

BUILDERS: dict[type, str] = {list: "BUILD_LIST", tuple: "BUILD_TUPLE", dict: "BUILD_MAP"}


class Routes:
    """What an error leaves on its way to each handler: all that began in a region which has that handler."""

    def __init__(self, listing: Listing, handlers: dict[Region, set[Handler | None]]) -> None:
        self.listing, self.handlers = listing, handlers
        in_place_of_cells = [
            slot for slot, local in listing.temporaries.items() if slot < listing.parameters and local.shows
        ]
        self.released: dict[Handler | None, int] = {None: mask(*listing.temporaries) & ~mask(*in_place_of_cells)}
        for slot, local in listing.temporaries.items():
            for handler in handlers.get(local.region, ()) if local.region else ():
                self.released[handler] = self.released.get(handler, 0) | 1 << slot
        self.dropped = {
            handler: region.dropped for region, found in handlers.items() for handler in found if region.dropped
        }
        # An instruction in a `try` may have a position from outside, as where a local function is made at last.
        self.frames = {
            each.target: region.caught_in
            for region, found in handlers.items()
            for handler in filter(None, found if region.caught_in else ())
            for each in filter(None, (handler, handler.target.handler))  # the second tidies up after the first
        }
        self.left = cache(self._left)

    def _left(self, frame: Frame | None, handler: Handler | None) -> tuple[list[Frame], Frame | None]:
        """The calls that an error in `frame` leaves, innermost first, and the one that `handler` is in."""
        left = []
        while frame and (handler is None or handler in self.handlers.get(frame.region, ())):
            left.append(frame)
            frame = self.listing.frame_at(frame.position[0])
        return left, frame

    def claim_reraises(self) -> None:
        """The end of a `finally` block takes the position before it, which may be in a call that has ended.

        The handler of a comprehension also ends so, but there the error is still on its way out of the call.
        """
        targets = {step.handler.target for step in self.listing.steps if step.handler}
        is_comprehensions = False
        for step in self.listing.steps:
            if step in targets:
                is_comprehensions = step.name == "SWAP"
            if step.name != "RERAISE":
                continue
            is_claimed, is_comprehensions = not is_comprehensions, False
            if is_claimed and not step.argument and step.position[0] and step.handler:
                left, _ = self.left(self.listing.frame_at(step.position[0]), step.handler)
                step.position = left[-1].position if left else step.position

    def unwind(self, frame: Frame | None, handler: Handler) -> tuple[Frame | None, int]:
        return self.frames.get(handler.target) or self.left(frame, handler)[1], self.released.get(handler, 0)


class _Pad:
    def __init__(self, frame: Frame | None, handler: Handler | None) -> None:
        self.frame, self.handler = frame, handler
        self.steps: list[Instruction] = []  # those whose errors come here
        self.possible, self.certain = 0, -1


class PadWriter:
    def __init__(self, listing: Listing, routes: Routes, slots: Slots, first_line: int) -> None:
        self.listing, self.routes, self.slots, self.first_line = listing, routes, slots, first_line
        self.out: list[Instruction] = []
        self.handler: Handler | None = None  # of the pad that is being written
        self.failed_loads: list[tuple[list[Instruction], int]] = []  # they go on at the next instruction written
        self.endings: dict[Handler | None, list[Instruction]] = {}  # the instructions that raise into each
        # What the function's own frame lacks while it runs, and must show once an error has left it.
        self.restored = available(listing, listing.unit.replaced_variables() if listing.unit else {}, -1)
        sources = (slot for shown in self.restored.values() for slot in slots_in(listing, shown))
        self.restored_from = mask(*sources) & routes.released[None]
        # And what it has, but must not show.
        foreign = listing.unit.helpers_cells if listing.unit else ()
        self.hidden = [listing.slot_of[name] for name in listing.code.co_freevars if name in foreign]
        self.exits: set[Handler | None] = set()  # the handlers by which an error leaves, if there is such work
        if listing.unit and (self.restored or self.hidden):
            self.exits = {None, *routes.handlers.get(listing.unit.region, ())}

    def write(self, states: dict[Instruction, State]) -> list[Instruction]:
        """Send errors to their pads, and return the code of those."""
        pads = self._plan(states)
        for pad in pads:
            self.handler, start = pad.handler, len(self.out)
            left, catching = self.routes.left(pad.frame, pad.handler)
            if moves := bool(left and not catching):
                # The real frame is to stand at the outermost call, and only raising there gives an offset for that.
                self._emit("RERAISE", 0, left[-1].position)
            self._write_pad(pad)
            if moves:
                self.out[start].handler = Handler(self.out[start + 1], self._depth(), True)
            landing = Handler(self.out[start], self._depth(), True)
            for step in pad.steps:
                step.handler = landing
        for self.handler in self.endings:  # noqa: B020
            self._write_ending()
        return self.out

    def _plan(self, states: dict[Instruction, State]) -> list[_Pad]:
        listing, named = self.listing, mask(*self.slots.wanted) >> self.listing.parameters << self.listing.parameters
        # An interrupt at a backward jump must find the same pad as the head of its loop, whichever jump it is.
        heads = {step: step.target for step in backward_jumps(listing)}
        start = max(index for index, step in enumerate(listing.steps) if step.name == "RESUME" and not step.argument)
        pads: dict[object, _Pad] = {}
        for step in listing.steps[start + 1 :]:
            if not (state := states.get(heads.get(step) or step)):
                continue
            frame, handler = state.frame, step.handler
            released = state.possible & self.routes.released.get(handler, 0)
            if frame or released or handler in self.exits:
                # The function's own variable may share a slot with a named temporary, and must stay bound.
                key = frame, handler, 0 if frame else released & named
                pad = pads.get(key) or pads.setdefault(key, _Pad(frame, handler))
                pad.steps.append(step)
                pad.possible, pad.certain = pad.possible | state.possible, pad.certain & state.certain
        return [pad for pad in pads.values() if not pad.frame or self._needs_entries(pad)]

    def _needs_entries(self, pad: _Pad) -> bool:
        """The compiler's own handlers, such as a comprehension's, show the error to nobody."""
        is_programs = pad.handler and pad.handler.target.name == "PUSH_EXC_INFO"
        return bool(is_programs or self.routes.left(pad.frame, pad.handler)[0])

    def _depth(self) -> int:
        return self.handler.depth if self.handler else 0

    def _emit(self, name: str, argument: int = 0, position: Position = NOWHERE) -> Instruction:
        step = Instruction(name, argument, position, self.handler)
        for loads, depth in self.failed_loads:
            for load in loads:
                load.handler = Handler(step, depth, False)
        self.failed_loads.clear()
        self.out.append(step)
        return step

    def _write_pad(self, pad: _Pad) -> None:
        """The stack holds the offset of the failure and the error."""
        self.listing.stack_size = max(self.listing.stack_size, self._depth() + 3)
        is_exit = pad.handler in self.exits
        if pad.frame:
            self._pack_state(pad)
        released = pad.possible & self.routes.released.get(pad.handler, 0)
        for slot in members(released & ~self.restored_from if is_exit else released):
            self.slots.note_use(slot, pad.possible & ~released)
            self._release(slot)
        last = self._unwind_and_raise() if pad.frame else self._emit("RERAISE", 1)
        if is_exit:
            self.endings.setdefault(pad.handler, []).append(last)

    def _release(self, slot: int) -> None:
        self._emit("PUSH_NULL")
        self._emit("STORE_FAST", slot)

    def _pack_state(self, pad: _Pad) -> None:
        """Build the argument of `runtime.unwinding.unwind`."""
        listing, constant = self.listing, self.listing.job.shared.constant
        left, catching = self.routes.left(pad.frame, pad.handler)
        calls = [stand_in(listing, frame, pad.possible, pad.certain) for frame in (*left, catching) if frame]
        dropped = self.routes.dropped.get(pad.handler, ())
        kind = next(filter(None, map(kind_of, left)), "")
        descriptions = tuple(constant(call.description) for call in calls)
        route = listing.constant_index(constant((kind, descriptions, bool(catching), len(dropped))))
        depth, loaded_at = self._depth() + 2, dict[object, int]()
        for shown in (shown for call in calls for shown in call.variables):
            # A load that fails is slow, so what several calls have captured is loaded once.
            first = loaded_at.setdefault(shown, depth) if isinstance(shown, Local | CellOf) else depth
            if first < depth:
                self._emit("COPY", depth - first)
            else:
                self._load_or_mark_unbound(shown, pad, depth, route)
            depth += 1
        for name in dropped:
            self.failed_loads.append(([self._emit("LOAD_GLOBAL", listing.name_index(name) << 1)], depth))
            depth += 1
        self._emit("LOAD_CONST", route)
        self._emit("BUILD_TUPLE", depth - self._depth())
        listing.stack_size = max(listing.stack_size, depth + 2)

    def _load_or_mark_unbound(self, shown: Shown | CellOf, pad: _Pad, depth: int, route: int) -> None:
        """Push a variable, or else the constant `route`, which is no value of the program."""
        start = len(self.out)
        for slot in slots_in(self.listing, shown):
            self.slots.note_use(slot, pad.possible)
        if self._load(shown, pad.certain, depth):
            loads, skip = self.out[start:], self._emit("JUMP_FORWARD")
            self.failed_loads.append((loads, depth))
            self._emit("POP_TOP")
            self._emit("LOAD_CONST", route)
            skip.target = self._emit("NOP")

    def _load(self, shown: Shown | CellOf, certain: int, depth: int) -> bool:
        """Returns whether it can fail."""
        listing = self.listing
        listing.stack_size = max(listing.stack_size, depth + 2)
        if isinstance(shown, Literal):
            self._emit(
                "LOAD_CONST",
                listing.constant_index(
                    shown.value if type(shown.value) is ExpectedCode else listing.job.shared.constant(shown.value)
                ),
            )
            return False
        if isinstance(shown, Remade):
            self._emit("LOAD_GLOBAL", listing.name_index(RUNTIME) << 1)
            self._emit("LOAD_ATTR", listing.name_index("remade") << versions.ATTRIBUTE_FLAG_BITS)
            self._load(shown.recipe, certain, depth + 1)
            return True
        if isinstance(shown, Display):
            can_fail = [self._load(item, certain, depth + index) for index, item in enumerate(shown.items)]
            self._emit(BUILDERS[shown.kind], len(shown.items) // (2 if shown.kind is dict else 1))
            return any(can_fail)
        if isinstance(shown, CellOf):
            slot = listing.slot_of[shown.local.name]
            self._emit(CELL_LOAD if certain >> slot & 1 else CHECKED_CELL_LOAD, slot)
            return not certain >> slot & 1
        slot = listing.slot_for(shown.name)
        is_bound = certain >> slot & 1
        if listing.late_cells >> slot & 1 and not is_bound:  # LOAD_DEREF would crash where there is no cell
            self._emit(CHECKED_LOAD, slot)
            self._emit("LOAD_ATTR", listing.name_index("cell_contents") << versions.ATTRIBUTE_FLAG_BITS)
        elif listing.is_cell(shown.name):
            self._emit("LOAD_DEREF", slot)
        else:
            self._emit("LOAD_FAST" if is_bound else CHECKED_LOAD, slot)
            return not is_bound
        return True

    def _unwind_and_raise(self) -> Instruction:
        """Call `unwind` with the state on the stack. Returns the instruction that raises its result."""
        listing, depth = self.listing, self._depth()
        listing.stack_size = max(listing.stack_size, depth + 5)
        lookup = [
            self._emit("LOAD_GLOBAL", listing.name_index(RUNTIME) << 1),
            self._emit("LOAD_ATTR", listing.name_index("unwind") << versions.ATTRIBUTE_FLAG_BITS),
        ]
        swap, call, last = self._emit("SWAP", 2), self._call(), self._emit("RERAISE", 1)
        for step in swap, *call:  # an error from a signal handler goes on in place of the first
            step.handler = Handler(last, depth, True)
        missing = self._emit("POP_TOP")
        self._emit("LOAD_CONST", listing.constant_index(_fallback(listing.job.module.code.co_filename)))
        self._emit("MAKE_FUNCTION")
        self._emit("JUMP_BACKWARD_NO_INTERRUPT").target = swap
        for step in lookup:
            step.handler = Handler(missing, depth + 2, False)
        return last

    def _write_ending(self) -> None:
        """The last step of an error that leaves the function."""
        depth, start = self._depth(), len(self.out)
        self.listing.stack_size = max(self.listing.stack_size, depth + 5)
        self._restore_variables(depth + 2)
        for slot in self.hidden:  # the slot must hold a cell, and the shared one must stay as it is
            self._emit("MAKE_CELL", slot)
            self._emit("DELETE_DEREF", slot)
        self._emit("RERAISE", 1)
        for step in self.endings[self.handler]:
            step.handler = Handler(self.out[start], depth, True)

    def _call(self) -> list[Instruction]:
        """Call the function that is second on the stack with the top, as a method is called with its object."""
        return [
            self._emit(name, 0, (self.first_line, self.first_line, None, None)) for name in versions.CALL_INSTRUCTIONS
        ]

    def _restore_variables(self, depth: int) -> None:
        for name, shown in self.restored.items():
            start = len(self.out)
            can_fail = self._load(shown, 0, depth)
            loads = self.out[start:]
            if isinstance(shown, Remade):  # not among the loads, since it may run a signal handler
                self._call()
            if can_fail:
                self._emit("COPY", 1)
            self._emit("STORE_FAST", self.listing.slot_for(name))
            self.slots.note_use(self.listing.slot_for(name), -1)
            if can_fail:
                self.failed_loads.append((loads, depth))
                self._emit("POP_TOP")
        for slot in members(self.restored_from):
            self.slots.note_use(slot, -1)
            self._release(slot)


@cache
def _fallback(filename: str) -> CodeType:
    """`without_entries`, as if it were written on the module's first line."""
    code = without_entries.__code__
    on_first_line = bytes(entries(len(code.co_code) // 2, 1, (1, 1, None, None)))
    return code.replace(
        co_name="<unwind>", co_qualname="<unwind>", co_filename=filename, co_firstlineno=1, co_linetable=on_first_line
    )
