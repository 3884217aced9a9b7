"""Where CPython versions differ. Each flag is checked against plain Python by tests/passes."""

import dis
import sys
from types import CodeType

# PEP 709.
COMPREHENSIONS_HAVE_FRAMES = sys.version_info < (3, 12)
# An instruction takes the position of the enclosing statement, or of a comparison tested before it.
POSITIONS_LEAK = sys.version_info < (3, 12)
# Exception handlers are moved to the end of the code, and jump backwards when they are done.
HANDLERS_COME_LAST = sys.version_info >= (3, 12)
# Code is specialized after some calls or JUMP_BACKWARD instructions, and a `while` loop ends in another kind of jump.
WHILE_LOOPS_STAY_COLD = sys.version_info < (3, 12)
# Reading `f_locals` of top-level code copies its slots into the globals, and deletes the names of the empty ones.
EVERY_SLOT_IS_COPIED_TO_GLOBALS = sys.version_info < (3, 12)
ONLY_HIDDEN_SLOTS_STAY_OUT_OF_GLOBALS = sys.version_info[:2] == (3, 12)
# `sum` adds floats with Neumaier's method.
SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
# Called from Python, but not from C, a class takes a second frame towards the recursion limit.
CONSTRUCTORS_TAKE_TWO_FRAMES = sys.version_info >= (3, 13)
# PEP 649.
ANNOTATIONS_ARE_LAZY = sys.version_info >= (3, 14)
# In `(a or b) or c`, the test of `a` is left out of the exception table, so no handler of that frame sees it fail.
THREADED_TESTS_ESCAPE_HANDLERS = sys.version_info[:2] == (3, 14)
# Reading a cell takes a new reference, where reading a local borrows one.
CELLS_ARE_SLOW_TO_READ = sys.version_info >= (3, 14)
# A loop keeps an index, or NULL, on the stack above its iterator.
ITERATORS_TAKE_TWO_SLOTS = sys.version_info >= (3, 15)
# The low bit of the argument of LOAD_ATTR says whether a method is called.
ATTRIBUTE_FLAG_BITS = 1 if sys.version_info >= (3, 12) else 0
# PEP 810: the low bits of the argument of IMPORT_NAME say whether it is lazy.
IMPORT_FLAG_BITS = 2 if sys.version_info >= (3, 15) else 0
# A call of a function that is no method has NULL above the callee on the stack, not below it.
NULL_FOLLOWS_CALLEE = sys.version_info >= (3, 13)
# LOAD_FAST_AND_CLEAR pushes NULL for a slot that is unbound.
LOADS_CAN_GIVE_NULL = sys.version_info >= (3, 12)
# Calling a small function is quicker than reading its `__code__` and running its body inline.
CALLS_BEAT_CODE_CHECKS = sys.version_info >= (3, 12)
CALL_INSTRUCTIONS = ("PRECALL", "CALL") if sys.version_info < (3, 12) else ("CALL",)
# An error from a signal handler at a backward jump counts as raised by the instruction before the jump's target.
INTERRUPTS_PRECEDE_LOOP_HEADS = sys.version_info < (3, 13)
# From 3.13, an error that comes out of a Python frame which one of these has entered counts as raised by the
# instruction before. In CPython's own code that has the same handler.
ENTER_FRAMES = ("CALL", "CALL_KW", "CALL_FUNCTION_EX", "BINARY_OP", "BINARY_SUBSCR", "LOAD_ATTR", "FOR_ITER", "SEND")

# The rest changed in patch releases, so the compiler is asked.
_OUTER = compile("(x for x in y)", "", "eval")
_INNER = _OUTER.co_consts[0]
_COMPREHENSION = compile("[x for x in y]", "", "eval")


def _columns(opname: str, *sources: CodeType) -> list[int | None]:
    found = (step for code in sources for step in dis.get_instructions(code))
    return [step.positions and step.positions.col_offset for step in found if step.opname == opname]


# The argument of the RESUME that comes before a generator expression opens its iterable, where it does that itself.
GENERATOR_EXPRESSION_RESUME = next(step.arg or 0 for step in dis.get_instructions(_INNER) if step.opname == "RESUME")
# `any(x for x in y)` is compiled as a loop, with the position of the callee.
OPEN_CODED = {
    name
    for name in ("any", "all", "tuple", "list", "set")
    if _columns("FOR_ITER", compile(f"{name}(x for x in y)", "", "eval"))
}
# A failed `iter` or `next` is blamed on the iterable, not on the whole comprehension or statement.
CLAUSE_BLAMES_ITERABLE = _columns("FOR_ITER", _INNER) != [0]
LOOP_BLAMES_ITERABLE = _columns("FOR_ITER", compile("for x in y: pass", "", "exec")) != [0]
# An error that is thrown into a generator expression is blamed on its element, not on the whole of it.
YIELD_STANDS_AT_ELEMENT = _columns("YIELD_VALUE", _INNER) != [0]
# The first iterable is opened as the generator's frame is set up, so the error belongs to the call that makes it.
GENERATOR_OPENS_ITERABLE = not _columns("GET_ITER", _OUTER)
# `__iter__` is called on the iterable, and then on its iterator.
GENERATOR_ITERS = len(_columns("GET_ITER", _OUTER, _INNER))
COMPREHENSION_ITERS = len(_columns("GET_ITER", _COMPREHENSION))
LATER_CLAUSE_ITERS = len(_columns("GET_ITER", compile("(x for x in y for z in x)", "", "eval").co_consts[0])) - len(
    _columns("GET_ITER", _INNER)
)
