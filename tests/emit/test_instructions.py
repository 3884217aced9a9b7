import dis
import sys

import pytest

from cellopt.emit.instructions import NOWHERE, Handler, Instruction, decode, encode, stack_effect, successors
from cellopt.runtime import positions
from tests.emit.samples import FILES, function, library_code

ASYNC_LOOP = "async def f(a):\n async for x in a:\n  await x"
has_pairs = pytest.mark.skipif(sys.version_info < (3, 13), reason="paired opcodes came with 3.13")


def rebuilt(code, instructions):
    return code.replace(**encode(instructions, code.co_firstlineno))


def described(code):
    instructions = decode(code)
    index = {each: number for number, each in enumerate(instructions)}
    return [
        (
            each.name,
            index[each.target] if each.target else each.argument,
            each.position[0],
            each.handler and (index[each.handler.target], *each.handler[1:]),
        )
        for each in instructions
    ]


@pytest.mark.parametrize("name", FILES)
def test_a_round_trip_changes_nothing_but_pairs(name):
    identical = 0
    for code in library_code(name):
        copy = rebuilt(code, decode(code))
        assert described(copy) == described(code)
        assert len(copy.co_linetable) <= len(code.co_linetable)
        if copy.co_code == code.co_code:
            identical += 1
            assert list(copy.co_positions()) == list(code.co_positions())
            assert copy.co_exceptiontable == code.co_exceptiontable
    assert identical >= 0.9 * len(library_code(name))


@pytest.mark.parametrize("padding", [*range(235, 260), 70_000])
def test_jumps_and_handlers_grow(padding):
    f = function("def f(a):\n n = 0\n for x in a:\n  try: n += 6 // x\n  except Exception: n += 100\n return n")
    instructions = decode(f.__code__)
    at = next(index for index, each in enumerate(instructions) if each.name == "BINARY_OP")
    instructions[at:at] = [Instruction("NOP", 0, NOWHERE) for _ in range(padding)]
    f.__code__ = rebuilt(f.__code__, instructions)
    assert f([1, 0, 2]) == 109


def test_a_jump_the_wrong_way_or_to_nowhere_is_refused():
    first = Instruction("NOP", 0, NOWHERE)
    jump = Instruction("JUMP_FORWARD", 0, NOWHERE, target=first)
    with pytest.raises(ValueError, match="wrong side"):
        encode([first, jump], 1)
    with pytest.raises(ValueError, match="not among"):
        encode([jump], 1)


@has_pairs
@pytest.mark.parametrize("obstacle", [None, "slot", "line", "handler", "jump target", "handler target", "check"])
def test_what_keeps_a_pair_apart(obstacle):
    first, second = (Instruction("LOAD_FAST", slot, (1, 1, 0, 1)) for slot in (1, 2))
    last = Instruction("NOP", 0, NOWHERE)
    match obstacle:
        case "slot":
            second.argument = 16
        case "line":
            second.position = (2, 2, 0, 1)
        case "handler":
            second.handler = Handler(last, 0, False)
        case "jump target":
            last.name, last.target = "JUMP_BACKWARD", second
        case "handler target":
            last.handler = Handler(second, 0, False)
        case "check":
            second.name = "LOAD_FAST_CHECK"
    raw = encode([first, second, last], 1)["co_code"]
    assert (dis.opname[raw[0]], raw[1]) == (("LOAD_FAST", 1) if obstacle else ("LOAD_FAST_LOAD_FAST", 0x12))


@pytest.mark.parametrize(
    "position",
    [NOWHERE, (5, 5, None, None), (5, 7, None, None), (5, 5, 79, 94), (5, 5, 80, 81), (7, 7, 0, 127), (1, 900, 200, 3)],
)
def test_each_form_of_position(position):
    code = function("\n\n\n\ndef f(): pass").__code__
    copy = rebuilt(code, [Instruction("NOP", 0, position) for _ in range(20)])
    assert list(copy.co_positions()) == [position] * 20


def test_positions_use_no_builtin():
    loaded = {each.argval for each in dis.get_instructions(positions.entries) if each.opname == "LOAD_GLOBAL"}
    assert loaded <= vars(positions).keys()


def test_effects_and_successors_give_each_instruction_one_depth():
    for code in [function(ASYNC_LOOP).__code__, *library_code("contextlib.py")]:
        instructions = decode(code)
        following = dict(zip(instructions, instructions[1:], strict=False))
        depths, pending = {}, [(instructions[0], 0)]
        while pending:
            each, depth = pending.pop()
            if each not in depths:
                pending += [
                    (to, depth + stack_effect(each, jumps)) for to, jumps in successors(each, following.get(each))
                ]
                if each.handler:
                    pending.append((each.handler.target, each.handler.depth + 1 + each.handler.pushes_offset))
            assert 0 <= depths.setdefault(each, depth) == depth <= code.co_stacksize
