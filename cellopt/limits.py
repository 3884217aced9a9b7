"""Sizes past which the plain code runs. Nodes are syntax tree nodes."""

MODULE_LINES = 200_000
FUNCTION_LINES = 5_000
LINE_COLUMNS = 2**18  # bytes in a line; `ir.nodes.on_one_line` counts a function's lines in these, in 31 bits
NESTING = 100  # depth of the syntax tree

INLINED_NODES = 500  # one inlined function, with the helpers that it calls
INLINED_VARIABLES = 255  # the code of its stand-in in a traceback counts them in one byte
REPEATED_NODES = 200  # a loop body that is copied, or a recursive function that is unrolled
LOCAL_FUNCTIONS = 100  # in one outermost function; past that, all of them are made as written
SUNK_COPIES = 3  # rare unseen calls that each get a copy of a `def`; with more, it is made where it is written
LIFTED_VALUES = 16
INLINE_DEPTH = 12
GROWTH_NODES, GROWTH_FACTOR = 1_500, 2  # what inlining may add: a fixed part, and a multiple of the function
EXPECTED_CODE_OBJECTS = 100  # that a guard's constant may hold; `hash` visits a shared one once for each holder
ROUNDS = 8  # attempts at one function; each keeps as written what the one before could not rewrite


class Declined(Exception):
    """The whole function stays plain. The message says why."""
