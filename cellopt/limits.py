"""Sizes past which the plain code runs. Nodes are syntax tree nodes."""

MODULE_LINES = 200_000
FUNCTION_LINES = 5_000
HOT_TURNS = 200  # top-level code that is known to run less often is left alone
SHORT_TOP_LEVEL = 600  # code units; rewriting that many costs an import about 3 ms, once
LIBRARY_TURNS = 20  # taken for a loop of unknown length in an import with a longer top level, so only nests are hot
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
YIELDS = 8  # in a fused generator function; each gets a copy of its consumer's loop body
NAMESAKES = 3  # methods of one name; among more, the first is too poor a guess for a receiver other than `self`
SMALL_FUNCTION_STEPS = 40  # instructions; in a longer function, one call less does not show
LEAST_TURNS = 8  # of a loop, for the calls that inlining saves to outweigh the check of a function's code
PATCHING_PLACES = 16  # where one function may be patched; past these it is always guarded, to keep the time linear
BLANK_LINES_FOR_A_LINE = 200  # put before a function's text to number its lines; past that, renumbering is faster

ENTRY_STATEMENTS = 6  # the first use of `*args` or `**kwargs` in an entry is within these
ENTRY_ARGUMENTS = 8  # the longest call for which an entry is worked out
ENTRY_KEYWORDS = 5  # that become real parameters; each doubles the calls that have to be tried
ENTRY_PLANS = 4  # each costs the calls that match none of them a comparison
LEAST_ENTRY_STEPS = 3  # with fewer, as in one `a, b = args`, the entry is as cheap as its fold
STEPS_FOR_A_DICT = 55  # instructions; in a longer function, one dict less does not show
FORWARDING_NODES = 40  # a call that forwards `**kwargs`, which is copied for the case that there are none
WRAPPER_ARGUMENTS = 4  # a pass-through wrapper is compiled once for each number of arguments up to this


class Declined(Exception):
    """The whole function stays plain. The message says why."""
