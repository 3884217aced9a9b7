"""What can be known for certain about a value on the stack or in a slot, as bits. Where paths join, facts are ANDed."""

import sys

OBJECT = 1 << 0
NULL = 1 << 1
OBJECT_OR_NULL = 1 << 2  # what a slot can hold. From 3.14 the stack also holds tagged numbers, which are neither
BOOL = 1 << 3
CELL = 1 << 4
NO_CELL = 1 << 5  # MAKE_CELL did not make it
NONE = 1 << 6
LIST = 1 << 7
DICT = 1 << 8
ITERATOR = 1 << 9
OPENED = 1 << 10  # an iterator, or the list or tuple that GET_ITER of 3.15 leaves under an index
INDEX = 1 << 11  # that index, or the NULL that stands above a real iterator
EXCEPTION = 1 << 12
OUTER_EXCEPTION = 1 << 13  # what PUSH_EXC_INFO has put aside
OFFSET = 1 << 14  # of the instruction that raised
OFFSET_OR_OBJECT = 1 << 15  # what COPY can copy

# A slot keeps the facts above. A collection loses those below once it is stored or copied, because the instructions
# that fill it take no lock: on a free-threaded build they are safe only while nothing else can reach it.
SLOT_WIDTH = 16
SLOT_FACTS = (1 << SLOT_WIDTH) - 1
NEW_LIST = 1 << 16
NEW_SET = 1 << 17
NEW_DICT = 1 << 18
NEW = NEW_LIST | NEW_SET | NEW_DICT
CLOSURE = 1 << 19  # a tuple of cells
FUNCTION = 1 << 20

# `BORROWED << slot` says that the value may be kept alive by that slot alone. Where paths join, these bits are ORed.
BORROWED = 1 << 21
LENDERS = -BORROWED

OFFSETS_ARE_TAGGED = sys.version_info >= (3, 14)

BOUND = OBJECT | OBJECT_OR_NULL | OFFSET_OR_OBJECT
ANY_OBJECT = BOUND | NO_CELL
A_CELL = BOUND | CELL
A_BOOL = ANY_OBJECT | BOOL
A_NULL = NULL | OBJECT_OR_NULL | INDEX | NO_CELL
AN_ITERATOR = ANY_OBJECT | ITERATOR | OPENED
# A generator in a variable is fused behind a guard. One path opens its iterator, the other leaves that slot None or
# empty, and a flag tells them apart later. No fact follows the flag, so such a slot counts as holding the iterator.
STANDS_FOR_ITERATOR = ITERATOR | OPENED
A_NONE = ANY_OBJECT | NONE | STANDS_FOR_ITERATOR
AN_EXCEPTION = ANY_OBJECT | EXCEPTION
AN_OFFSET = OFFSET | (OFFSET_OR_OBJECT if OFFSETS_ARE_TAGGED else ANY_OBJECT)
# The bytecode cannot show what a caller passes, a callee returns or a cell holds. CPython trusts `.0` too.
TRUSTED = AN_ITERATOR | AN_EXCEPTION | LIST | DICT | (0 if OFFSETS_ARE_TAGGED else OFFSET)

DESCRIPTIONS = {
    0: "a value",
    OBJECT: "an object",
    NULL: "NULL",
    OBJECT_OR_NULL: "an object or NULL",
    BOOL: "a bool",
    CLOSURE: "a tuple of cells",
    FUNCTION: "a function",
    LIST: "a list",
    DICT: "a dict",
    ITERATOR: "an iterator",
    OPENED: "an iterator",
    INDEX: "a loop's index or NULL",
    EXCEPTION: "an exception",
    OUTER_EXCEPTION: "the exception that PUSH_EXC_INFO put aside",
    OFFSET: "the offset that a handler pushed",
    OFFSET_OR_OBJECT: "an object",
    NEW_LIST: "a list that was built on this stack and is nowhere else",
    NEW_SET: "a set that was built on this stack and is nowhere else",
    NEW_DICT: "a dict that was built on this stack and is nowhere else",
}


def either(first: int, second: int) -> int:
    """The facts about a value that is one of these two."""
    return first & second | (first | second) & LENDERS
