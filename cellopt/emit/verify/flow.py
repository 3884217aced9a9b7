"""Follows every path through the code, with the facts about each value on the stack and in the slots.

The facts about all slots are one number, SLOT_WIDTH bits for each, so that paths are joined by a single AND. A block
is followed again only when a join has taken a fact away.
"""

import sys
from bisect import bisect_right
from heapq import heappop, heappush
from types import CodeType

from cellopt.analysis.instructions import CO_VARARGS, CO_VARKEYWORDS
from cellopt.emit.instructions import JUMPS
from cellopt.emit.verify import facts
from cellopt.emit.verify.facts import (
    A_CELL,
    ANY_OBJECT,
    BORROWED,
    CELL,
    LENDERS,
    OBJECT,
    SLOT_FACTS,
    SLOT_WIDTH,
)
from cellopt.emit.verify.listing import STEPS, Entry, Fault, Listing
from cellopt.emit.verify.steps import (
    CONSTANT,
    CONSTANTS,
    LOAD,
    LOAD_FAST_IS_CHECKED,
    LOOPS_END_WITH_END_FOR,
    STORE,
    Step,
)
from cellopt.versions import ITERATORS_TAKE_TWO_SLOTS

# Up to 3.12 a backward jump looks for signals once it has jumped, and an error belongs to the unit before the next one.
INTERRUPTS_PRECEDE_TARGET = sys.version_info < (3, 13)

ANNOTATION_SET = "__conditional_annotations__"
EMPTY = facts.OBJECT_OR_NULL | facts.NO_CELL  # not NULL too, or a loop that binds a variable is followed twice
# These leave one value more on the stack when they raise, which a handler may keep.
KEEP_A_VALUE = ("YIELD_VALUE", "END_ASYNC_FOR")


class Flow:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.code = listing.code
        # One more bit above those of the slots: whether an error is on its way out, through code that only tidies up.
        self.unwinding = 1 << len(listing.slot_names) * SLOT_WIDTH
        self.states: dict[int, tuple[list[int], int]] = {}  # the stack and the slots at the start of each block
        self.pending: list[int] = []
        bounds = {0, *listing.targets.values()}
        for entry in listing.entries:
            bounds.update(entry[:3])
        bounds.discard(len(listing.words))
        for unit in bounds:
            if not listing.starts_instruction(unit):
                raise Fault(f"a jump or an entry of the exception table points at offset {2 * unit}, at no instruction")
        # A block has one way in and one handler. It may have many ways out.
        self.starts = sorted(bounds)
        self.ends = dict(zip(self.starts, [*self.starts[1:], len(listing.words)], strict=True))

    def follow(self) -> None:
        """Raise the first fault that is met."""
        self.arrive(0, [], _slots_at_entry(self.code, len(self.listing.slot_names)))
        pending = self.pending
        while pending:
            start = heappop(pending)
            if not pending or pending[0] != start:
                self.follow_block(start)

    def fault(self, unit: int, problem: str) -> Fault:
        return Fault(self.listing.describe(unit, problem))

    def arrive(self, start: int, stack: list[int], slots: int) -> None:
        """Join one more path to the block at `start`, which keeps `stack`."""
        if known := self.states.get(start):
            known_stack, known_slots = known
            slots &= known_slots
            if stack != known_stack:
                if len(stack) != len(known_stack):
                    raise self.fault(start, f"is reached with stack depths of {len(known_stack)} and {len(stack)}")
                stack = list(map(facts.either, stack, known_stack))
            if slots == known_slots and stack == known_stack:
                return
        elif len(stack) > self.code.co_stacksize:
            raise self.fault(start, "is reached with more on the stack than co_stacksize allows")
        self.states[start] = stack, slots
        heappush(self.pending, start)

    def unwind(self, unit: int, entry: Entry, stack: list[int], slots: int) -> None:
        """Follow an error from `unit` to its handler."""
        if len(stack) < entry.depth:
            raise self.fault(unit, f"can raise at stack depth {len(stack)}, but its handler keeps {entry.depth}")
        stack = stack[: entry.depth]
        if entry.pushes_offset:
            stack.append(facts.AN_OFFSET)
        stack.append(facts.AN_EXCEPTION)
        if self.listing.step(entry.target).name == "PUSH_EXC_INFO":
            slots &= ~self.unwinding
        elif entry.pushes_offset:
            slots |= self.unwinding
        self.arrive(entry.target, stack, slots)

    def follow_block(self, unit: int) -> None:
        # This loop is most of the verifier's time, so the common instructions are followed without a call.
        stack, slots = self.states[unit]
        stack = stack.copy()
        end, entry = self.ends[unit], self.listing.entry(unit) if self.listing.entries else None
        words, limit, constants = self.listing.words, self.code.co_stacksize, self.code.co_consts
        depth = entry.depth if entry else 0
        handled_stack, handled_slots = None, -1  # what the handler was last given
        then = None
        try:
            while unit < end:
                step: Step = then or STEPS[words[unit]]
                then, action = step.then, step.action
                if action == LOAD:
                    value = slots >> step.shift & SLOT_FACTS
                    if not value & OBJECT:
                        slots = self.check_bound(unit, step, entry, stack, slots)
                        value = slots >> step.shift & SLOT_FACTS | facts.STANDS_FOR_ITERATOR
                    stack.append(value | step.lender)
                elif action == CONSTANT:
                    stack.append(CONSTANTS.get(type(constants[step.argument]), ANY_OBJECT))
                elif action == STORE:
                    slots = self.store(unit, step, entry, stack, slots)
                else:
                    top = 0 if step.is_simple or not stack else stack[-1]
                    for need in step.takes:
                        if not stack.pop() & need and need and not self.tests_numbers(unit):
                            raise self.fault(unit, f"needs {facts.DESCRIPTIONS[need]}")
                    if entry and step.raises and not step.is_interruptible:
                        if slots != handled_slots or stack[:depth] != handled_stack:
                            handled_stack, handled_slots = stack[:depth], slots
                            self.unwind(
                                unit, entry, [*stack, ANY_OBJECT] if step.name in KEEP_A_VALUE else stack, slots
                            )
                    if step.is_simple:
                        stack += step.gives
                    else:
                        self.finish_step(unit, step, top, stack, slots)
                        if step.ends_flow:
                            return
                if len(stack) > limit:
                    raise self.fault(unit, "puts more on the stack than co_stacksize allows")
                unit += step.size
        except IndexError:
            raise self.fault(unit, "needs more than is on the stack") from None
        if unit not in self.ends:
            raise self.fault(self.listing.before(end), "runs off the end of the code, or into another instruction")
        self.arrive(unit, stack, slots)

    def check_bound(self, unit: int, step: Step, entry: Entry | None, stack: list[int], slots: int) -> int:
        """The slots after an instruction that needs a value has met a slot that may be empty."""
        if step.name in ("LOAD_FAST", "LOAD_FAST_BORROW") and not LOAD_FAST_IS_CHECKED:
            raise self.fault(unit, f"reads `{self.listing.slot_names[step.slot]}` unchecked, which may be empty")
        if entry:
            self.unwind(unit, entry, stack, slots)
        # A flag may keep this load from the path on which the slot is empty, or has another temporary's cell.
        is_cell = slots >> step.shift & facts.CELL
        return slots | (facts.BOUND if is_cell else facts.ANY_OBJECT) << step.shift

    def store(self, unit: int, step: Step, entry: Entry | None, stack: list[int], slots: int) -> int:
        """The slots after an instruction that changes one."""
        old = slots >> step.shift & SLOT_FACTS
        if step.name == "STORE_FAST":
            new = stack.pop()
            if new >= BORROWED:
                raise self.fault(unit, "stores a borrowed value")
            if not new & facts.OBJECT_OR_NULL:
                raise self.fault(unit, "needs an object or NULL")
            new &= SLOT_FACTS if new & OBJECT else EMPTY
        elif step.name == "MAKE_CELL":
            if not old & facts.NO_CELL and not self.listing.empties_new_cell(unit):
                raise self.fault(unit, f"may put the cell of `{self.listing.slot_names[step.slot]}` into another")
            new = A_CELL
        else:
            new = EMPTY
            if step.name == "LOAD_FAST_AND_CLEAR":
                stack.append(old)
            elif not old & OBJECT:
                self.check_bound(unit, step, entry, stack, slots)
        if stack and max(stack) >= BORROWED and any(value & BORROWED << step.slot for value in stack):
            raise self.fault(unit, f"releases `{self.listing.slot_names[step.slot]}` while the stack borrows its value")
        return slots ^ (old ^ new) << step.shift

    def finish_step(self, unit: int, step: Step, top: int, stack: list[int], slots: int) -> None:
        """The rest of an instruction that has taken its operands, of which `top` was the highest."""
        name = step.name
        for index, need in step.reads:
            if not stack[index] & need and not self.notes_annotation(unit):
                raise self.fault(unit, f"needs {facts.DESCRIPTIONS[need]}")
        if name in JUMPS:
            self.jump(unit, step, top, stack, slots)
        stack += step.gives
        if step.heir:
            stack[step.heir] |= top & LENDERS
        elif step.needs_cell:
            if not slots >> step.shift & CELL:
                raise self.fault(unit, f"needs a cell in `{self.listing.slot_names[step.slot]}`")
        elif name == "COPY":
            if not stack[-step.argument] & facts.OFFSET_OR_OBJECT:
                raise self.fault(unit, "needs an object")
            stack[-step.argument] &= ~facts.NEW
            stack.append(stack[-step.argument])
        elif name == "SWAP":
            stack[-1], stack[-step.argument] = stack[-step.argument], stack[-1]
        elif name == "BUILD_TUPLE":
            items = [stack.pop() for _ in range(step.argument)]
            if not all(item & OBJECT for item in items):
                raise self.fault(unit, "needs an object")
            stack.append(
                ANY_OBJECT | facts.CLOSURE if top & CELL and all(item & CELL for item in items) else ANY_OBJECT
            )
        elif stack and name.startswith("RETURN_"):
            raise self.fault(unit, "leaves values on the stack, which are never released")

    def jump(self, unit: int, step: Step, top: int, stack: list[int], slots: int) -> None:
        target, name = self.listing.targets[unit], step.name
        if name == "FOR_ITER" or name == "SEND":
            iterator = stack[-1 - ITERATORS_TAKE_TWO_SLOTS]
            if name == "FOR_ITER" and (iterator & facts.NONE or top & facts.NULL and not iterator & facts.ITERATOR):
                raise self.fault(unit, "needs an iterator")
            if LOOPS_END_WITH_END_FOR:
                stack = [*stack, ANY_OBJECT]
            else:  # 3.11 drops the iterator as it jumps
                stack = [*stack[:-1], ANY_OBJECT] if name == "SEND" else stack[:-1]
        elif name.endswith("_OR_POP"):
            stack = stack + [top]
        else:
            stack = stack.copy()
        if step.is_interruptible and (entry := self.listing.entry(interrupted_unit(self.listing, unit))):
            self.unwind(unit, entry, stack, slots)
        self.arrive(target, stack, slots)

    def notes_annotation(self, unit: int) -> bool:
        """From 3.14 a module or class notes each annotation that it passes in a set, which it keeps in a variable."""
        listing = self.listing
        load = listing.step(listing.before(listing.before(unit)))
        names = self.code.co_names if load.name == "LOAD_NAME" else listing.slot_names if load.needs_cell else None
        return bool(names and listing.step(unit).name == "SET_ADD" and names[load.argument] == ANNOTATION_SET)

    def tests_numbers(self, unit: int) -> bool:
        """CPython tests `length == 2` in a pattern, and `format > 2` in annotations, without asking for a bool."""
        listing = self.listing
        compare = listing.before(unit)
        left = listing.step(listing.before(listing.before(compare)))
        is_format = left.slot == 0 and listing.slot_names[0] in ("format", ".format")
        return listing.step(compare).name == "COMPARE_OP" and (is_format or left.name == "GET_LEN")

    def is_unwinding(self, unit: int) -> bool:
        """Whether the instruction can only run, if at all, while an error is on its way out."""
        state = self.states.get(self.starts[bisect_right(self.starts, unit) - 1])
        return not state or bool(state[1] & self.unwinding)


def interrupted_unit(listing: Listing, jump: int) -> int:
    """The place whose handler gets an error that a signal raises at this backward jump."""
    return listing.targets[jump] - 1 if INTERRUPTS_PRECEDE_TARGET else jump


def _slots_at_entry(code: CodeType, count: int) -> int:
    """Free variables count as copied already, since the prologue is checked."""
    packs = (code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)).bit_count()
    parameters, free = code.co_argcount + code.co_kwonlyargcount + packs, len(code.co_freevars)
    values = ((facts.TRUSTED, parameters), (EMPTY, count - parameters - free), (A_CELL, free))
    return int.from_bytes(
        b"".join(value.to_bytes(SLOT_WIDTH // 8, "little") * times for value, times in values), "little"
    )
