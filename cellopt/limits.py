"""Sizes past which the plain code runs. Nodes are syntax tree nodes."""

MODULE_LINES = 200_000
FUNCTION_LINES = 5_000
NESTING = 100  # depth of the syntax tree

INLINED_NODES = 500  # one inlined function, with the helpers that it calls
REPEATED_NODES = 200  # a loop body that is copied, or a recursive function that is unrolled
LOCAL_FUNCTIONS = 100  # in one outermost function; past that, all of them are made as written
LIFTED_VALUES = 16
INLINE_DEPTH = 12
GROWTH_NODES, GROWTH_FACTOR = 1_500, 2  # what inlining may add: a fixed part, and a multiple of the function
ROUNDS = 8  # attempts at one function; each keeps as written what the one before could not rewrite


class Declined(Exception):
    """The whole function stays plain. The message says why."""
