"""Finds the top-level code that may run often. It reads only plain bytecode, since most modules have none."""

from collections.abc import Container, Iterator
from opcode import opmap
from types import CodeType
from typing import NamedTuple

from cellopt import limits, versions
from cellopt.analysis.instructions import BACKWARD_JUMPS, LOAD_CONST, Instructions, inner_code

FOR_ITER, LOAD_NAME, PUSH_EXC_INFO = opmap["FOR_ITER"], opmap["LOAD_NAME"], opmap["PUSH_EXC_INFO"]
COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")


def _operations(names: str) -> set[int]:
    return {opmap[name] for name in names.split() if opmap.get(name, 256) < 256}  # the others never run


DISPLAYS = _operations("BUILD_TUPLE BUILD_LIST BUILD_SET BUILD_MAP")
CONSTANTS = _operations("LOAD_CONST LOAD_SMALL_INT")
# What stands between an iterable and its loop, besides the empty result of a comprehension.
LOOP_SETUP = _operations("GET_ITER LOAD_FAST_AND_CLEAR MAKE_CELL SWAP NOP")
CALL_SETUP = _operations("PRECALL PUSH_NULL")
LOOKUPS = _operations("LOAD_NAME LOAD_ATTR LOAD_METHOD")
JUMPS_IF_FALSE = _operations("POP_JUMP_IF_FALSE POP_JUMP_FORWARD_IF_FALSE")
COMPARE_OP, _TEST = opmap["COMPARE_OP"], Instructions(compile("if a == b: c", "", "exec"))
EQUALS = [_TEST.argument(at) for at in _TEST.find(COMPARE_OP)]  # how it is encoded differs in each version


class Loop(NamedTuple):
    start: int  # in code units
    end: int
    turns: int  # a guess, if that is not known


class Heat(NamedTuple):
    loops: list[range]  # the lines of each outermost hot loop
    sites: list[int]  # in order, the lines where something hot might be fused or inlined


def heat_of(code: CodeType, inlinable: Container[str], arguments: Container[int], is_main: bool) -> Heat:
    """`inlinable` names functions and methods. `arguments` has the `id` of each lambda that is written in a call."""

    def holds_site(inner: CodeType) -> bool:
        is_repeated = inner.co_name in COMPREHENSIONS or id(inner) in arguments
        return is_repeated and (bool(inner_code(inner)) or any(name in inlinable for name in inner.co_names))

    body = Instructions(code)
    # Rewriting costs in proportion to the whole top level. Where that is long, an import's loop mostly fills a table.
    is_library = not is_main and len(body.operations) > limits.SHORT_TOP_LEVEL
    loops = _hot_loops(body, limits.LIBRARY_TURNS if is_library else limits.HOT_TURNS)
    repeated = {id(inner) for inner in inner_code(code) if holds_site(inner)}
    if not limits.HOT_TURNS:
        loops = [range(len(body.operations))]
    unused = range(0) if is_main or not (loops or repeated) else _main_block(body)
    loops = [loop for loop in loops if loop.start not in unused]
    loads = ((at, body.constant(at)) for at in body.find(LOAD_CONST) if at not in unused) if loops or repeated else ()
    made = {at: inner for at, inner in loads if type(inner) is CodeType and inner.co_name[0] == "<"}
    sites = {at for at, inner in made.items() if id(inner) in repeated}
    if not loops and not sites:
        return Heat([], [])
    lines = [line or 0 for line, *_ in code.co_positions()]
    spans = ([*filter(None, lines[loop.start : loop.stop])] for loop in loops)
    hot = [range(min(span), max(span) + 1) for span in spans if span]
    # By line, since the iterable of a `for` loop is evaluated outside it, and can be fused into it.
    hot_lines = {line for loop in hot for line in loop}
    named = (at for operation in LOOKUPS for at in body.find(operation) if body.name(at) in inlinable)
    sites.update(at for at in (*made, *named) if lines[at] in hot_lines)
    return Heat(hot, sorted({lines[at] for at in sites}))


def _main_block(body: Instructions) -> range:
    """The code units under `if __name__ == "__main__"`, which an import skips."""
    for at in body.find(COMPARE_OP):
        text, jump = body.before(at), body.after(at, skips_prefix=True)
        if body.operations[text] == LOAD_CONST and type(name := body.constant(text)) is str and name == "__main__":
            if body.operations[jump] in JUMPS_IF_FALSE and body.argument(at) in EQUALS:
                return range(jump, body.after(jump) + body.argument(jump))
    return range(0)


def _hot_loops(body: Instructions, guess: int) -> list[range]:
    """The code units of each outermost loop in which something may run `limits.HOT_TURNS` times."""
    hot: dict[int, range] = {}
    around: list[Loop] = []  # with the turns of all the loops outside it multiplied in
    for loop in sorted(_loops(body, guess), key=lambda loop: (loop.start, -loop.end)):
        while around and around[-1].end <= loop.start:
            around.pop()
        around.append(loop._replace(turns=loop.turns * around[-1].turns) if around else loop)
        if around[-1].turns >= limits.HOT_TURNS:
            hot[around[0].start] = range(around[0].start, around[0].end)
    return list(hot.values())


def _loops(body: Instructions, guess: int) -> Iterator[Loop]:
    for at in body.find(FOR_ITER):
        yield Loop(at, body.after(at) + body.argument(at), _turns(body, at, guess))
    # The handler of `try: import x` may jump backwards too, to the statement that follows.
    handlers = body.operations.find(PUSH_EXC_INFO) if versions.HANDLERS_COME_LAST else -1
    for at in (at for operation in BACKWARD_JUMPS for at in body.find(operation)):
        head = body.after(at) - body.argument(at)
        if not head < handlers < at and body.operations[body.after(head - 1, skips_prefix=True)] != FOR_ITER:
            yield Loop(head, at + 1, guess)


def _turns(body: Instructions, loop: int, guess: int) -> int:
    """How many items the `for` loop at this place has. That is known for a display and a constant `range`."""
    operations, at = body.operations, body.before(loop)
    while operations[at] in LOOP_SETUP or operations[at] in DISPLAYS and not body.argument(at):
        at = body.before(at)
    if opmap["GET_ITER"] not in operations[at:loop]:
        return 1  # the compiler's own loop for `any(x for x in y)`, which holds none of the program's code
    if operations[at] in DISPLAYS:
        return body.argument(at)
    if operations[at] == LOAD_CONST and isinstance(items := body.constant(at), tuple | frozenset | str | bytes):
        return len(items)
    if operations[at] == LOAD_NAME and body.name(at) == "__all__":
        return 1
    bounds: list[int] = []
    if operations[at] == opmap["CALL"]:
        at = body.before(at)
        while operations[at] in CALL_SETUP or operations[at] in CONSTANTS and type(body.constant(at)) is int:
            bounds[:0] = [body.constant(at)] if operations[at] in CONSTANTS else []
            at = body.before(at)
    if not bounds or operations[at] != LOAD_NAME or body.name(at) != "range":
        return guess
    return abs(bounds[0] if len(bounds) == 1 else bounds[1] - bounds[0])  # a step only makes it shorter
