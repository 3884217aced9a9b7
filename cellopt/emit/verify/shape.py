"""Checks that need no paths: arguments, the names of slots, the prologue, and instructions that belong together."""

import re
from collections import Counter
from collections.abc import Iterator
from types import CodeType

from cellopt.analysis.instructions import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from cellopt.emit.instructions import UNITS, decode
from cellopt.emit.verify.listing import STEPS, Listing, any_of
from cellopt.emit.verify.steps import CLOSURE_FLAG, LOOPS_END_WITH_END_FOR, STORE

SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
# When its iterator is exhausted, FOR_ITER skips its target unread. On 3.13 it skips the next instruction too.
SKIPS_POP_TOP = "TO_BOOL" in UNITS and "POP_ITER" not in UNITS
FOLLOWERS = {
    "KW_NAMES": "PRECALL" if "PRECALL" in UNITS else "CALL",
    "PRECALL": "CALL",
    "SEND": "YIELD_VALUE",
    "YIELD_VALUE": "RESUME",
}
NEEDS_NEIGHBOUR = re.compile(any_of([*FOLLOWERS, "FOR_ITER", "MAKE_FUNCTION", "MAKE_CELL"]))
ONLY_IN_PROLOGUE = re.compile(any_of(["COPY_FREE_VARS", "RETURN_GENERATOR"]))


def _opening(source: str) -> list[tuple[str, int]]:
    """How this Python starts a generator expression. From 3.15 it opens its iterable before anything else."""
    (generator,) = (value for value in compile(source, "", "eval").co_consts if isinstance(value, CodeType))
    found = [(each.name.removesuffix("_BORROW"), each.argument) for each in decode(generator)]
    return found[: found.index(("RESUME", 0)) + 1]


FUNCTION_START = [("RESUME", 0)]
GENERATOR_START = [("RETURN_GENERATOR", 0), ("POP_TOP", 0), ("RESUME", 0)]
GENERATOR_STARTS = [GENERATOR_START, _opening("(x for x in y)"), _opening("(x async for x in y)")]


def argument_faults(listing: Listing) -> Iterator[str]:
    """The interpreter uses an argument as an index, unchecked."""
    code = listing.code
    names, constants, slots = code.co_names, len(code.co_consts), len(listing.slot_names)
    for word in listing.distinct_words:
        step = STEPS[word]
        if step.constant >= constants or step.name_index >= len(names) or step.highest_slot >= slots:
            yield listing.describe(listing.words.index(word), "has an argument that is out of range")
        elif step.name_index >= 0 and names[step.name_index][:1] == "<":
            yield listing.describe(listing.words.index(word), f"is the marker {names[step.name_index]}, unreplaced")
        elif step.action == STORE and step.name != "MAKE_CELL" and step.slot >= slots - len(code.co_freevars):
            yield listing.describe(listing.words.index(word), "replaces the cell of a free variable")
    end = 0
    for entry in listing.entries:
        if not end <= entry.start < entry.end:
            yield "the entries of the exception table are out of order"
        end = entry.end


def name_faults(listing: Listing, plain: CodeType | None) -> Iterator[str]:
    """`locals()` and debuggers find a slot by its name.

    CPython itself gives a free variable's name to a comprehension's variable, or to the `__class__` cell of a class.
    """
    names = listing.slot_names
    if len(set(names)) < len(names):
        excused = set(plain.co_freevars).intersection(plain.co_varnames + plain.co_cellvars) if plain else set()
        for name, count in Counter(names).items():
            if count > 1 + (name in excused):
                yield f"{count} slots are named `{name}`"


def prologue_faults(listing: Listing) -> Iterator[str]:
    """A frame counts as started at its first RESUME. Profilers crash on a call or an error that comes before it."""
    code, unit = listing.code, 0
    if code.co_freevars:
        unit = listing.after(-1)
        if (listing.step(unit).name, listing.step(unit).argument) != ("COPY_FREE_VARS", len(code.co_freevars)):
            yield listing.describe(unit, f"stands where COPY_FREE_VARS {len(code.co_freevars)} belongs")
        unit += 1
    unit = listing.after(unit - 1)
    while unit < len(listing.words) and listing.step(unit).name == "MAKE_CELL":
        unit = listing.after(unit)
    first = unit
    found: list[tuple[str, int]] = []
    while unit < len(listing.words) and found[-1:] != FUNCTION_START and len(found) < max(map(len, GENERATOR_STARTS)):
        step = listing.step(unit)
        name = step.name.removesuffix("_BORROW")
        is_parameter = name == "LOAD_FAST" and step.argument < code.co_argcount
        found.append((name, 0 if is_parameter else step.argument))  # any parameter can stand for `.0`
        unit = listing.after(unit)
    if found not in (GENERATOR_STARTS if code.co_flags & SUSPENDS else [FUNCTION_START]):
        yield f"the prologue is not CPython's from offset {2 * first}: {', '.join(name for name, _ in found)}"
    elif stray := ONLY_IN_PROLOGUE.search(listing.operations, unit):
        yield listing.describe(stray.start(), "is outside the prologue")
    elif min(listing.targets.values(), default=unit) <= listing.before(unit):
        yield "a jump leads back into the prologue"


def neighbour_faults(listing: Listing) -> Iterator[str]:
    for found in NEEDS_NEIGHBOUR.finditer(listing.operations):
        if problem := _neighbour_problem(listing, found.start()):
            yield listing.describe(found.start(), problem)


def _neighbour_problem(listing: Listing, unit: int) -> str | None:
    code, step = listing.code, listing.step(unit)
    if step.name == "MAKE_CELL":
        name = listing.slot_names[step.slot]
        if step.slot >= len(listing.slot_names) - len(code.co_freevars):
            return None if listing.empties_new_cell(unit) else "replaces the cell of a free variable"
        return None if name in code.co_cellvars else f"makes a cell for `{name}`, which is not in co_cellvars"
    if step.name == "FOR_ITER":
        target = listing.targets[unit]
        if LOOPS_END_WITH_END_FOR and listing.step(target).name != "END_FOR":
            return "does not jump to END_FOR"
        return (
            "has no POP_TOP after its END_FOR" if SKIPS_POP_TOP and listing.step(target + 1).name != "POP_TOP" else None
        )
    following = listing.after(unit)
    if following == len(listing.words):
        return "ends the code"
    if step.name == "MAKE_FUNCTION":
        return _closure_problem(listing, unit, following)
    if listing.step(following).name != FOLLOWERS[step.name]:
        return f"is not followed by {FOLLOWERS[step.name]}"
    if step.name == "YIELD_VALUE" and not code.co_flags & SUSPENDS:
        return "is in code that cannot be suspended"
    # Once it is specialized, PRECALL makes the call itself.
    if step.name == "PRECALL" and (
        listing.step(following).argument != step.argument or listing.entry(unit) != listing.entry(following)
    ):
        return "differs from its CALL in argument or handler"
    return None


def _closure_problem(listing: Listing, unit: int, following: int) -> str | None:
    """COPY_FREE_VARS reads as many cells as the code has free variables, however many the function was given."""
    load = listing.before(unit)
    inner = listing.code.co_consts[listing.step(load).argument] if listing.step(load).name == "LOAD_CONST" else None
    if not isinstance(inner, CodeType):
        return "does not follow the loading of a code object"
    setter = listing.step(following if listing.step(following).name == "SET_FUNCTION_ATTRIBUTE" else unit)
    builder = listing.step(listing.before(load))
    cells = builder.argument if setter.argument & CLOSURE_FLAG and builder.name == "BUILD_TUPLE" else 0
    if cells != len(inner.co_freevars):
        return f"gives {cells} cells to `{inner.co_name}`, which has {len(inner.co_freevars)} free variables"
    return None
