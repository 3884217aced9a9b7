"""What each instruction needs from the stack and leaves on it. Worked out once for each opcode and argument."""

import opcode
import sys

from cellopt import versions
from cellopt.emit.instructions import DIRECTIONS, ENDS_FLOW, HALVES, JUMPS, UNITS, named_stack_effect
from cellopt.emit.verify import facts
from cellopt.emit.verify.facts import A_NULL, ANY_OBJECT, OBJECT, OBJECT_OR_NULL, TRUSTED

NULL_IS_ABOVE_CALLABLE = sys.version_info >= (3, 13)
TESTS_NEED_BOOLS = sys.version_info >= (3, 13)
LOAD_FAST_IS_CHECKED = sys.version_info < (3, 12)
LOOPS_END_WITH_END_FOR = sys.version_info >= (3, 12)
NULL_CAN_BE_POPPED = sys.version_info >= (3, 14)
KEYWORDS_CAN_BE_NULL = sys.version_info >= (3, 14)
INTRINSIC_LIST_TO_TUPLE, CLOSURE_FLAG, TO_BOOL_FLAG = 6, 8, 16

# What `flow` has to do beyond taking and giving values.
PLAIN, LOAD, STORE, CONSTANT, SPECIAL = range(5)
ACTIONS = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK", "LOAD_CLOSURE"), LOAD),
    **dict.fromkeys(("STORE_FAST", "DELETE_FAST", "LOAD_FAST_AND_CLEAR", "MAKE_CELL"), STORE),
    **dict.fromkeys(("COPY", "SWAP", "BUILD_TUPLE", "FOR_ITER", "RETURN_VALUE", "RETURN_CONST"), SPECIAL),
    "LOAD_CONST": CONSTANT,
}

GIVES_NOTHING = (
    *("STORE_", "DELETE_", "POP_", "JUMP_", "RAISE_VARARGS", "RETURN_VALUE", "RETURN_CONST", "END_FOR"),
    *("NOP", "NOT_TAKEN", "EXTENDED_ARG", "RESUME", "KW_NAMES", "COPY_FREE_VARS", "SETUP_ANNOTATIONS"),
    *("IMPORT_STAR", "PRINT_EXPR"),
)
NEVER_RAISES = {
    *("NOP", "NOT_TAKEN", "EXTENDED_ARG", "KW_NAMES", "PRECALL", "COPY", "SWAP", "PUSH_NULL", "IS_OP"),
    *("POP_TOP", "POP_ITER", "END_FOR", "END_SEND", "POP_EXCEPT", "PUSH_EXC_INFO"),
    *("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT", "LOAD_ASSERTION_ERROR", "LOAD_CLOSURE"),
    *("LOAD_FAST_BORROW", "LOAD_FAST_AND_CLEAR", "STORE_FAST", "STORE_DEREF", "MAKE_CELL", "COPY_FREE_VARS"),
    *("RETURN_VALUE", "RETURN_CONST", "RETURN_GENERATOR", "JUMP_FORWARD", "JUMP_BACKWARD_NO_INTERRUPT"),
    *("POP_JUMP_IF_NONE", "POP_JUMP_IF_NOT_NONE", "POP_JUMP_FORWARD_IF_NONE", "POP_JUMP_FORWARD_IF_NOT_NONE"),
    *(("POP_JUMP_IF_TRUE", "POP_JUMP_IF_FALSE", "UNARY_NOT") if TESTS_NEED_BOOLS else ()),
    "LOAD_FAST",  # on 3.11 it does if the slot is empty, which `flow` knows
}
FILLERS = {
    **dict.fromkeys(("LIST_APPEND", "LIST_EXTEND"), facts.NEW_LIST),
    **dict.fromkeys(("SET_ADD", "SET_UPDATE"), facts.NEW_SET),
    **dict.fromkeys(("MAP_ADD", "DICT_UPDATE", "DICT_MERGE"), facts.NEW_DICT),
}
RESULTS = {
    **dict.fromkeys(("CALL", "CALL_KW", "CALL_FUNCTION_EX", "LOAD_DEREF", "PREP_RERAISE_STAR"), TRUSTED),
    **dict.fromkeys(("TO_BOOL", "IS_OP", "CONTAINS_OP", "CHECK_EXC_MATCH"), facts.A_BOOL),
    **dict.fromkeys(("MATCH_MAPPING", "MATCH_SEQUENCE", "UNARY_NOT"), facts.A_BOOL),
    **dict.fromkeys(("BUILD_MAP", "BUILD_CONST_KEY_MAP"), ANY_OBJECT | facts.DICT | facts.NEW_DICT),
    **dict.fromkeys(("CALL_INTRINSIC_1", "CALL_INTRINSIC_2"), facts.AN_EXCEPTION),  # some make what RERAISE raises
    "BUILD_LIST": ANY_OBJECT | facts.LIST | facts.NEW_LIST,
    "BUILD_SET": ANY_OBJECT | facts.NEW_SET,
    "GET_ITER": facts.AN_ITERATOR,
    "MAKE_FUNCTION": ANY_OBJECT | facts.FUNCTION,
    "PUSH_NULL": A_NULL,
}
CONSTANTS = {bool: facts.A_BOOL, type(None): facts.A_NONE}
# These read the top of the stack and leave it there.
READERS = {"GET_ANEXT", "GET_LEN", "IMPORT_FROM", "MATCH_KEYS", "MATCH_MAPPING", "MATCH_SEQUENCE", "CHECK_EXC_MATCH"}
# These may give the very reference that they took, so that it is still borrowed (`optimize_load_fast` in flowgraph.c).
PASS_THEIR_OPERAND_ON = {"FORMAT_SIMPLE", "GET_YIELD_FROM_ITER", "LOAD_SPECIAL", "PUSH_EXC_INFO", "END_SEND"}
NAME_FLAG_BITS = {
    "LOAD_GLOBAL": 1,
    "LOAD_ATTR": versions.ATTRIBUTE_FLAG_BITS,
    "LOAD_SUPER_ATTR": 2,
    "IMPORT_NAME": versions.IMPORT_FLAG_BITS,
}


def _call_pair(function: int, other: int) -> list[int]:
    """A callable with its `self` or NULL, in the order of the stack."""
    return [function, other] if NULL_IS_ABOVE_CALLABLE else [other, function]


class Step:
    """An instruction as the verifier sees it. A paired opcode is a step of no size, and the step that it leads to."""

    __slots__ = (
        *("name", "argument", "size", "then", "action", "raises", "ends_flow", "distance", "is_interruptible"),
        *("constant", "name_index", "slot", "highest_slot", "shift", "lender", "needs_cell"),
        *("takes", "gives", "reads", "heir", "is_simple"),
    )

    def __init__(self, name: str, argument: int) -> None:
        self.size, self.then = UNITS[name], None
        if name in HALVES:
            name, second = HALVES[name]
            self.size, self.then, argument = 0, Step(second, argument & 15), argument >> 4
        self.name, self.argument = name, argument
        self.action = ACTIONS.get(name, PLAIN)
        self.raises = name not in NEVER_RAISES
        self.ends_flow = name in ENDS_FLOW
        self.distance = self.size + DIRECTIONS[name] * argument if name in JUMPS else 0
        self.is_interruptible = name in JUMPS and "BACKWARD" in name and "NO_INTERRUPT" not in name

        number = opcode.opmap[name]
        self.constant = argument if number in opcode.hasconst else -1
        self.name_index = argument >> NAME_FLAG_BITS.get(name, 0) if number in opcode.hasname else -1
        self.slot = argument if number in opcode.haslocal or number in opcode.hasfree else -1
        self.highest_slot = max(self.slot, self.then.slot if self.then else -1)
        self.shift = max(self.slot, 0) * facts.SLOT_WIDTH  # where `flow` keeps the facts about the slot
        self.lender = facts.BORROWED << argument if name == "LOAD_FAST_BORROW" else 0
        self.needs_cell = name.endswith("DEREF")

        takes, gives, reads = _signature(name, argument) if self.action in (PLAIN, SPECIAL) else ([], [], [])
        # One fact, or 0, for each operand from the top down.
        self.takes = tuple(reversed(takes))
        self.gives = tuple(gives)
        # (Index from the top, fact) for each operand that stays, once the others are taken.
        self.reads = tuple(reads)
        self.heir = _heir(name, len(gives))
        self.is_simple = not (reads or self.heir or self.needs_cell or self.ends_flow or name in JUMPS or self.action)


def _heir(name: str, results: int) -> int:
    """Which result, counted from the top with -1, may be the operand that was on top. 0 if none."""
    if "LOAD_FAST_BORROW" not in UNITS:
        return 0
    if name in PASS_THEIR_OPERAND_ON or name in ("LOAD_ATTR", "LOAD_SUPER_ATTR") and results == 2:
        return -1
    return -2 if name == "GET_ITER" and results == 2 else 0


def _signature(name: str, argument: int) -> tuple[list[int], list[int], list[tuple[int, int]]]:
    """What the instruction takes and gives when it does not jump, from the bottom up, and what it reads."""
    effect = named_stack_effect(name, argument, False)
    result = RESULTS.get(name, ANY_OBJECT)
    match name:
        case "PRECALL" | "COPY" | "SWAP" | "BUILD_TUPLE":  # `flow` follows the last three itself
            return [], [], []
        case "CALL" | "CALL_KW":
            return _call_pair(OBJECT, OBJECT_OR_NULL) + [OBJECT] * (argument + (name == "CALL_KW")), [result], []
        case "CALL_FUNCTION_EX":
            keywords = [OBJECT_OR_NULL] if KEYWORDS_CAN_BE_NULL else [facts.DICT] * (argument & 1)
            return [*_call_pair(OBJECT, facts.NULL), OBJECT, *keywords], [result], []
        case "LOAD_GLOBAL" if argument & 1:
            return [], _call_pair(ANY_OBJECT, A_NULL), []
        case "LOAD_METHOD" | "LOAD_SPECIAL" | "LOAD_ATTR" | "LOAD_SUPER_ATTR" if effect in (1, -1):
            return [OBJECT] * (2 - effect), _call_pair(ANY_OBJECT, OBJECT_OR_NULL), []
        case "GET_ITER" if versions.ITERATORS_TAKE_TWO_SLOTS:
            return [OBJECT], [ANY_OBJECT | facts.OPENED, facts.INDEX], []
        case "FOR_ITER" if versions.ITERATORS_TAKE_TWO_SLOTS:
            return [], [result], [(-1, facts.INDEX), (-2, facts.OPENED)]
        case "FOR_ITER":
            return [], [result], [(-1, facts.ITERATOR)]
        case "POP_TOP" if NULL_CAN_BE_POPPED:
            return [0], [], []
        case "POP_ITER":
            return [OBJECT, facts.INDEX][:-effect], [], []
        case "END_SEND" if versions.ITERATORS_TAKE_TWO_SLOTS:
            return [OBJECT, facts.INDEX, OBJECT], [result], []
        case "SEND":
            return [OBJECT], [result], [(-1 - versions.ITERATORS_TAKE_TWO_SLOTS, OBJECT)]
        case "CLEANUP_THROW":  # it leaves None for the iterator, under the value
            return [OBJECT, facts.EXCEPTION], [result], [(-1 - versions.ITERATORS_TAKE_TWO_SLOTS, OBJECT)]
        case "END_ASYNC_FOR":
            return [OBJECT, facts.EXCEPTION], [], []
        case "UNPACK_SEQUENCE" | "UNPACK_EX":
            return [OBJECT], [TRUSTED] * (effect + 1), []
        case "BEFORE_WITH" | "BEFORE_ASYNC_WITH" | "CHECK_EG_MATCH":
            return [OBJECT] * (2 - effect), [TRUSTED] * 2, []
        case "PUSH_EXC_INFO":
            return [facts.EXCEPTION], [ANY_OBJECT | facts.OUTER_EXCEPTION, facts.AN_EXCEPTION], []
        case "POP_EXCEPT":
            return [facts.OUTER_EXCEPTION], [], []
        case "RERAISE":
            return [facts.EXCEPTION], [], [(-argument, facts.OFFSET)] if argument else []
        case "WITH_EXCEPT_START":
            return [], [result], [(-1, facts.EXCEPTION), (-3, facts.OFFSET)]
        case "RETURN_VALUE":
            return [OBJECT], [], []
        case "LIST_TO_TUPLE" | "CALL_INTRINSIC_1" if name == "LIST_TO_TUPLE" or argument == INTRINSIC_LIST_TO_TUPLE:
            return [facts.LIST], [ANY_OBJECT], []
        case "MAKE_FUNCTION" if argument & CLOSURE_FLAG:
            return [*[OBJECT] * (-effect - 1), facts.CLOSURE, OBJECT], [result], []
        case "SET_FUNCTION_ATTRIBUTE":
            attribute = facts.CLOSURE if argument == CLOSURE_FLAG else OBJECT
            return [attribute, facts.FUNCTION], [RESULTS["MAKE_FUNCTION"]], []
        case "POP_JUMP_IF_TRUE" | "POP_JUMP_IF_FALSE" | "UNARY_NOT" if TESTS_NEED_BOOLS:
            return [facts.BOOL], [result] * (effect + 1), []
        case "COMPARE_OP" if TESTS_NEED_BOOLS and argument & TO_BOOL_FLAG:
            result |= facts.BOOL
        case "LOAD_COMMON_CONSTANT":
            result = CONSTANTS.get(type(vars(opcode)["_common_constants"][argument]), ANY_OBJECT)
        case _ if name in FILLERS:
            return [OBJECT] * -effect, [], [(-argument, FILLERS[name])]
    gives = [] if name.startswith(GIVES_NOTHING) else [result]
    return [OBJECT] * (len(gives) - effect), gives, [(-1, OBJECT)] if name in READERS else []
