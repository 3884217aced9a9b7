"""The verifier accepts what CPython and the assembler write, and catches a planted fault of each kind."""

import inspect
from itertools import pairwise
from types import FunctionType

import pytest

from cellopt import versions
from cellopt.emit.instructions import NOWHERE, Instruction, decode, encode
from cellopt.emit.verify import faults
from cellopt.emit.verify.regions import GAP
from tests.emit.assembly import LOOP_DEPTH, VERSION, assembled, is_available
from tests.emit.mending import mended
from tests.emit.nested import nested_faults
from tests.emit.samples import FILES, function, library_code

END = "LOAD_CONST None; RETURN_VALUE"
GENERATOR = {"co_flags": inspect.CO_OPTIMIZED | inspect.CO_NEWLOCALS | inspect.CO_GENERATOR}
LATE_CELL = {"co_cellvars": ("c",)}
CLOSED = {"co_consts": (function("def f(x): return lambda: x")(1).__code__,)}
FILL = f"head: FOR_ITER done; LIST_APPEND {LOOP_DEPTH + 1}; JUMP_BACKWARD head; done: end_loop; RETURN_VALUE"
CAUGHT = "caught: PUSH_EXC_INFO; POP_TOP; POP_EXCEPT; LOAD_CONST 'caught'; RETURN_VALUE"
ODD_SOURCES = [
    "def f(a):\n match a:\n  case [1, *r] | {'k': 2, **r}: return r\n  case int(x) if x: return x",
    "def f(a):\n try:\n  try: a()\n  except* KeyError as e: a(e)\n  else: a()\n finally: a()",
    "async def f(a):\n async with a as b, b:\n  try: yield [x async for x in a if await x]\n  finally: await a",
    "def f(a):\n try: return [lambda: a for a in a], (lambda: a)\n except KeyError: return a",
    "def f(x):\n def g(): return x, [x for x in x]",
    "class A:\n def f(self):\n  class B:\n   y = __class__\n   def g(self): super().g()",
    "if a:\n x: int = 1\nclass A:\n if a:\n  y: int\ndef f(a: int): pass",
    "def f(a):\n with a:\n  yield from (x for x in a if (x or a) or a.b)\n  return any(x for x in a), f(*a, **a)",
    "def f(a): return a(" + ", ".join(f"k{n}=a or a" for n in range(20)) + ")",
    "def f(a):\n try: raise a\n except A: pass\n except B: a()\n try: raise E\n except C: a()",
    "def f(a):\n try: return (a.b or a.c) or a.d\n finally: a()",
    "def f(a):\n " + ";".join(f"v{n} = a.n{n}({n}.5)" for n in range(300)) + "\n while v299: v299 = v0",
]


def edited(source, edit):
    code = mended(function(source).__code__)
    instructions = decode(code)
    edit(instructions)
    return code.replace(**encode(instructions, code.co_firstlineno))


def named(instructions, name):
    return next(each for each in instructions if each.name == name)


def assert_caught(code, message):
    found = faults(code)
    assert any(message in fault for fault in found), found


@pytest.mark.parametrize("name", FILES)
def test_accepts_the_standard_library(name):
    assert [fault for code in library_code(name) for fault in faults(mended(code), code)] == []


@pytest.mark.parametrize("source", ODD_SOURCES, ids=range(len(ODD_SOURCES)))
def test_accepts_odd_corners_of_the_compiler(source):
    pending = [compile(source, "", "exec")]
    for code in pending:
        pending += filter(inspect.iscode, code.co_consts)
        assert faults(mended(code), code) == []


# Each is the text, other fields, the arguments and the result.
ACCEPTED = {
    "a slot emptied by NULL": ("PUSH_NULL; STORE_FAST a; checked a !next 0; next: RETURN_VALUE", {}, (1, 2), NameError),
    "a move": ("LOAD_FAST_AND_CLEAR a; RETURN_VALUE", {}, (1, 2), 1),
    "a late cell": (
        "LOAD_FAST a; STORE_FAST c; MAKE_CELL c; LOAD_DEREF c; PUSH_NULL; STORE_FAST c; MAKE_CELL c; RETURN_VALUE",
        LATE_CELL,
        (1, 2),
        1,
    ),
    "an error in place of a value": (
        "LOAD_FAST a; LOAD_GLOBAL 'missing' !next 1; LOAD_ATTR 'x' !next 1; next: SWAP 2; POP_TOP; RETURN_VALUE",
        {},
        (1, 2),
        NameError,
    ),
    "an error in place of a result": (
        "LOAD_FAST a; callable; LOAD_FAST b !next 0; call 1 !next 0; next: RETURN_VALUE",
        {},
        (len, 2),
        TypeError,
    ),
    "a guard that fails by an error, inside a `try`": (
        f"""LOAD_FAST a !caught 0; LOAD_ATTR 'real' !caught 0; LOAD_GLOBAL 'missing' !failed 1; IS_OP 0 !caught 0
        unless slow !caught 0; {END}; slow: LOAD_FAST b !caught 0; LOAD_ATTR 'real' !caught 0; RETURN_VALUE; {CAUGHT}
        failed: POP_TOP; POP_TOP; JUMP_BACKWARD_NO_INTERRUPT slow""",
        {},
        (1, 2),
        2,
    ),
    "a landing pad": (
        f"""LOAD_FAST a !caught 0; LOAD_ATTR 'real' !caught 0; NOP !pad 0 offset; LOAD_ATTR 'x' !pad 0 offset
        NOP !caught 0; LOAD_ATTR 'y' !caught 0
        RETURN_VALUE; {CAUGHT}
        pad: checked c !next 2 @nowhere; next: POP_TOP @nowhere; LOAD_FAST b @nowhere; callable @nowhere
        LOAD_CONST (1,) !caught 0 @nowhere; call 1 !caught 0 @nowhere
        UNPACK_SEQUENCE 1 !caught 0 @nowhere; POP_TOP @nowhere
        PUSH_NULL @nowhere; STORE_FAST c @nowhere; RERAISE 1 !caught 0 @nowhere""",
        {},
        (1, list),
        "caught",
    ),
    "a list under a loop": (f"BUILD_LIST 0; LOAD_FAST a; GET_ITER; {FILL}", {}, ("xy", 2), ["x", "y"]),
    "a parameter as the iterator": (f"BUILD_LIST 0; LOAD_FAST a; index; {FILL}", {}, (iter("x"), 2), ["x"]),
    "an iterator kept in a slot": (
        ("LOAD_GLOBAL 'iter'; callable; LOAD_FAST a; call 1" if LOOP_DEPTH == 2 else "LOAD_FAST a; GET_ITER")
        + f"; STORE_FAST c; BUILD_LIST 0; LOAD_FAST c; index; {FILL}",
        {},
        ("x", 2),
        ["x"],
    ),
    **{
        f"an iterator on one path, and {other} on the other": (
            f"""{other}; STORE_FAST c; LOAD_FAST b; truth; unless on; LOAD_FAST a; STORE_FAST c
            on: BUILD_LIST 0; checked c; index; {FILL}""",
            {},
            (iter("x"), True),
            ["x"],
        )
        for other in ("LOAD_CONST None", "PUSH_NULL")
    },
    "a value borrowed across a jump": ("LOAD_FAST_BORROW a; JUMP_FORWARD on; on: RETURN_VALUE", {}, (1, 2), 1),
}


@pytest.mark.parametrize("text, fields, arguments, expected", ACCEPTED.values(), ids=ACCEPTED)
def test_accepts_what_the_assembler_writes_and_it_runs(text, fields, arguments, expected):
    if not is_available(text):
        pytest.skip("this Python lacks one of the instructions")
    code = assembled(text, **fields)
    assert faults(code) == []
    result = FunctionType(code, {})(*arguments)
    assert isinstance(result, expected) if isinstance(expected, type) else result == expected


def planted(name, text, message, since=(3, 11), before=(4, 0), **fields):
    applies = since <= VERSION < before and is_available(text)
    return pytest.param(text, message, fields, id=name, marks=pytest.mark.skipif(not applies, reason="other versions"))


PLANTED = [
    # Kinds of values.
    planted("append to an iterator", f"LOAD_FAST a; GET_ITER; LOAD_FAST b; LIST_APPEND {LOOP_DEPTH}", "needs a list"),
    planted("append to a parameter", "LOAD_FAST a; LOAD_FAST b; LIST_APPEND 1; RETURN_VALUE", "needs a list"),
    planted("append to a stored list", "BUILD_LIST 0; STORE_FAST c; LOAD_FAST c; LOAD_FAST b; LIST_APPEND 1", "a list"),
    planted("append to a copied list", "BUILD_LIST 0; COPY 1; STORE_FAST c; LOAD_FAST b; LIST_APPEND 1", "a list"),
    planted(
        "append to a list on one path only",
        "BUILD_LIST 0; LOAD_FAST a; truth; unless on; POP_TOP; LOAD_FAST a; on: LOAD_FAST b; LIST_APPEND 1",
        "needs a list",
    ),
    planted("add to a list", "BUILD_LIST 0; LOAD_FAST b; SET_ADD 1; RETURN_VALUE", "needs a set"),
    planted("put in a set", "BUILD_SET 0; LOAD_FAST a; LOAD_FAST b; MAP_ADD 1; RETURN_VALUE", "needs a dict"),
    planted("tuple of a set", "BUILD_SET 0; CALL_INTRINSIC_1 6; RETURN_VALUE", "needs a list"),
    planted("loop over a constant", f"BUILD_LIST 0; LOAD_CONST (1,); index; {FILL}", "needs an iterator"),
    planted("loop over None", f"BUILD_LIST 0; LOAD_CONST None; index; {FILL}", "needs an iterator"),
    planted("index lost", f"BUILD_LIST 0; LOAD_FAST a; GET_ITER; POP_TOP; index; {FILL}", "an iterator", (3, 15)),
    planted("index left out", f"BUILD_LIST 0; LOAD_FAST a; LOAD_FAST a; {FILL}", "index or NULL", (3, 15)),
    planted("NULL returned", "PUSH_NULL; RETURN_VALUE", "needs an object"),
    planted("NULL copied", "PUSH_NULL; COPY 1", "needs an object"),
    planted("NULL in a tuple", "PUSH_NULL; BUILD_TUPLE 1; RETURN_VALUE", "needs an object"),
    planted("NULL popped", f"PUSH_NULL; POP_TOP; {END}", "needs an object", before=(3, 14)),
    planted("NULL called", "LOAD_FAST a; callable; SWAP 2; call 0; RETURN_VALUE", "needs an object"),
    planted("an empty slot moved", "LOAD_FAST_AND_CLEAR c; RETURN_VALUE", "needs an object"),
    planted("test of no bool", f"LOAD_FAST a; unless on; on: NOP; {END}", "needs a bool", (3, 13)),
    planted("a constant raised again", "LOAD_CONST 1; RERAISE 0", "needs an exception"),
    planted("no exception to restore", f"LOAD_FAST a; POP_EXCEPT; {END}", "PUSH_EXC_INFO put aside"),
    planted("no offset", "LOAD_CONST None; LOAD_FAST a; RERAISE 1", "needs the offset"),
    planted("an int for an offset", "LOAD_FAST a; LOAD_FAST b; RERAISE 1", "needs the offset", (3, 14)),
    planted(
        "an offset as an object",
        "LOAD_GLOBAL 'x' !pad 0 offset; RETURN_VALUE; pad: BUILD_TUPLE 2; RETURN_VALUE",
        "needs an object",
        (3, 14),
    ),
    # Depth.
    planted("too deep", "LOAD_FAST a; LOAD_CONST 1; POP_TOP; RETURN_VALUE", "co_stacksize", co_stacksize=1),
    planted(
        "too deep in a handler",
        "LOAD_GLOBAL 'x' !pad 0 offset; RETURN_VALUE; pad: RERAISE 1",
        "co_stacksize",
        co_stacksize=1,
    ),
    planted("too shallow", f"POP_TOP; {END}", "more than is on the stack"),
    planted("two depths", "LOAD_FAST a; truth; unless on; LOAD_FAST a; on: LOAD_FAST b; RETURN_VALUE", "stack depths"),
    planted("left on the stack", f"LOAD_FAST a; {END}", "leaves values"),
    planted("a handler keeps too much", "LOAD_GLOBAL 'x' !pad 1; RETURN_VALUE; pad: RERAISE 0", "handler keeps 1"),
    planted("no end", "NOP", "runs off the end"),
    # Borrowed references.
    planted("used after a store", "LOAD_FAST_BORROW a; LOAD_CONST 1; STORE_FAST a; RETURN_VALUE", "releases `a`"),
    planted("used after `del`", "LOAD_FAST_BORROW a; DELETE_FAST a; RETURN_VALUE", "releases `a`"),
    planted("used after a move", "LOAD_FAST_BORROW a; LOAD_FAST_AND_CLEAR a; POP_TOP; RETURN_VALUE", "releases `a`"),
    planted("a copy used after", "LOAD_FAST_BORROW a; COPY 1; SWAP 2; POP_TOP; DELETE_FAST a", "releases `a`"),
    planted("formatted and used after", "LOAD_FAST_BORROW a; FORMAT_SIMPLE; DELETE_FAST a", "releases `a`"),
    planted("`self` used after", "LOAD_FAST_BORROW a; LOAD_ATTR #1; DELETE_FAST a", "releases `a`", co_names=("x",)),
    planted("looped over after", "LOAD_FAST_BORROW a; GET_ITER; DELETE_FAST a", "releases `a`", (3, 15)),
    planted(
        "borrowed on one path only",
        "LOAD_FAST b; LOAD_FAST b; truth; unless on; POP_TOP; LOAD_FAST_BORROW a; on: DELETE_FAST a; RETURN_VALUE",
        "releases `a`",
    ),
    planted("stored", f"LOAD_FAST_BORROW a; STORE_FAST c; {END}", "stores a borrowed value"),
    # Slots and cells.
    planted("never bound", "LOAD_FAST c; RETURN_VALUE", "reads `c` unchecked", (3, 12)),
    planted("emptied", "PUSH_NULL; STORE_FAST a; LOAD_FAST a; RETURN_VALUE", "reads `a` unchecked", (3, 12)),
    planted("emptied in a loop", "top: LOAD_FAST a; POP_TOP; DELETE_FAST a; JUMP_BACKWARD top", "unchecked", (3, 12)),
    planted(
        "not yet bound in a handler",
        f"LOAD_GLOBAL 'x' !pad 0; STORE_FAST c !pad 0; {END}; pad: POP_TOP; LOAD_FAST c; RETURN_VALUE",
        "reads `c` unchecked",
        (3, 12),
    ),
    planted("no cell yet", "LOAD_DEREF c; RETURN_VALUE", "needs a cell in `c`", **LATE_CELL),
    planted("cell replaced", "NOP; MAKE_CELL c; LOAD_FAST a; STORE_FAST c; LOAD_DEREF c", "needs a cell", **LATE_CELL),
    planted("cell put aside", "NOP; MAKE_CELL c; LOAD_FAST_AND_CLEAR c; LOAD_DEREF c", "needs a cell", **LATE_CELL),
    planted("cell in a cell", "top: MAKE_CELL c; JUMP_BACKWARD top", "into another", **LATE_CELL),
    planted("cell not declared", f"MAKE_CELL c; {END}", "not in co_cellvars"),
    planted("free cell replaced", f"LOAD_FAST a; STORE_FAST 4; {END}", "a free variable", co_freevars=("x",)),
    planted("no closure", "LOAD_CONST #0; MAKE_FUNCTION 0; RETURN_VALUE", "gives 0 cells", **CLOSED),
    planted(
        "a value in a closure",
        "LOAD_FAST a; BUILD_TUPLE 1; LOAD_CONST #0; MAKE_FUNCTION 8; RETURN_VALUE"
        if VERSION < (3, 13)
        else "LOAD_FAST a; BUILD_TUPLE 1; LOAD_CONST #0; MAKE_FUNCTION; SET_FUNCTION_ATTRIBUTE 8; RETURN_VALUE",
        "needs a tuple of cells",
        **CLOSED,
    ),
    planted("a function of no code", "LOAD_CONST 1; MAKE_FUNCTION 0; RETURN_VALUE", "loading of a code object"),
    planted("two slots of one name", END, "2 slots are named `a`", co_varnames=("a", "b", "a", "d")),
    # Arguments and neighbours.
    planted("a marker left", "LOAD_FAST a; LOAD_ATTR '<tupel>'; RETURN_VALUE", "the marker <tupel>"),
    planted("no such constant", "LOAD_CONST #300; RETURN_VALUE", "out of range"),
    planted("no such name", "LOAD_GLOBAL #2; RETURN_VALUE", "out of range"),
    planted("no such slot", "LOAD_FAST a; LOAD_FAST 4; RETURN_VALUE", "out of range"),
    planted("no END_FOR", "LOAD_FAST a; GET_ITER; top: FOR_ITER on; JUMP_BACKWARD top; on: NOP", "END_FOR", (3, 12)),
    planted("no RESUME", "LOAD_FAST a; YIELD_VALUE; RETURN_VALUE", "not followed by RESUME", **GENERATOR),
    planted("yield in a function", "LOAD_FAST a; YIELD_VALUE; RESUME 1; RETURN_VALUE", "cannot be suspended"),
    planted("PRECALL unguarded", "PUSH_NULL; LOAD_FAST a; PRECALL 0; CALL 0 !on 0; on: RETURN_VALUE", "its CALL"),
    # The prologue.
    planted("work before RESUME", END, "prologue", prologue="LOAD_GLOBAL 'x'; POP_TOP; RESUME 0"),
    planted("free variables not copied", END, "COPY_FREE_VARS 1", co_freevars=("x",)),
    planted("too many copied", END, "COPY_FREE_VARS 1", prologue="COPY_FREE_VARS 2; RESUME 0", co_freevars=("x",)),
    planted("no generator made", END, "prologue", **GENERATOR),
    planted("a generator made later", f"RETURN_GENERATOR; POP_TOP; {END}", "outside the prologue"),
    planted("a jump to the start", "JUMP_BACKWARD top", "back into the prologue", prologue="top: RESUME 0"),
    planted(
        "a lifted generator opens its iterable before any RESUME",
        "RERAISE 0",
        "prologue",
        prologue="LOAD_FAST a; GET_ITER; RETURN_GENERATOR; POP_TOP; RESUME 0",
        **GENERATOR,
    ),
    # Handlers and positions.
    planted(
        "a pad that raises past the handler",
        f"""LOAD_GLOBAL 'x' !caught 0; LOAD_ATTR 'x' !pad 0 offset; LOAD_ATTR 'x' !caught 0; RETURN_VALUE; {CAUGHT}
        pad: NOP !caught 0; RERAISE 1""",
        GAP,
    ),
    planted(
        "a guard's handler gets an interrupt",
        "LOAD_GLOBAL 'x' !top 0; top: NOP; JUMP_BACKWARD top",
        "swallows the error",
        before=(3, 13),
    ),
    planted("a jump is under a guard's handler", "top: JUMP_BACKWARD top !on 0; on: RETURN_VALUE", "swallows", (3, 13)),
    *(
        planted(f"{name} has not the handler of the instruction before", text, "to the handler before it", (3, 13))
        for name, text in {
            "a call": f"LOAD_FAST a; callable; call 0 !caught 0; RETURN_VALUE; {CAUGHT}",
            "a property": f"LOAD_FAST a !caught 0; LOAD_ATTR 'x'; RETURN_VALUE; {CAUGHT}",
        }.items()
    ),
    planted("no position", "LOAD_GLOBAL 'x' @nowhere; RETURN_VALUE", "has no position"),
    planted(
        "no position in `except`",
        "LOAD_GLOBAL 'x' !on 0 offset; RETURN_VALUE; on: PUSH_EXC_INFO; LOAD_GLOBAL 'x' @nowhere; RAISE_VARARGS 1",
        "has no position",
    ),
    planted("no location table", END, "covers 0 code units", co_linetable=b""),
    planted("a handler beyond the end", END, "at no instruction", co_exceptiontable=bytes([128, 1, 60, 0])),
    planted("entries out of order", END, "out of order", co_exceptiontable=bytes([129, 1, 0, 0, 128, 1, 0, 0])),
]


@pytest.mark.parametrize("text, message, fields", PLANTED)
def test_catches_a_planted_fault(text, message, fields):
    assert_caught(assembled(text, **fields), message)


@pytest.mark.parametrize("position", [(1, 1, 9, 8), (1, 1, 300, 200), (1, 1, 64, 63), (9, 9, 64, 63), (-5, -5, 0, 1)])
def test_catches_a_position_that_is_not_valid(position):
    code = edited("def f(a): return a.b", lambda found: setattr(named(found, "LOAD_ATTR"), "position", position))
    assert_caught(code, "LOAD_ATTR at offset")


@pytest.mark.parametrize("statement", ["with a:", "try:"])
@pytest.mark.parametrize("name", ["FOR_ITER", "STORE_ATTR", "UNARY_NEGATIVE"])
def test_catches_a_hole_in_a_region(statement, name):
    source = f"def f(a):\n {statement}\n  for x in a:\n   a.b = -x\n   a()\n" + " finally: a()" * (statement == "try:")
    assert faults(edited(source, len)) == []
    assert_caught(edited(source, lambda found: setattr(named(found, name), "handler", None)), f"{name} at offset")


def test_catches_an_instruction_that_has_only_the_outer_handler():
    def move_out(instructions):
        named(instructions, "UNARY_NEGATIVE").handler = named(instructions, "UNARY_INVERT").handler

    assert_caught(edited("def f(a):\n with a:\n  ~a\n  with a:\n   a.b = -a.c", move_out), GAP)


def test_catches_the_backward_jump_that_cpython_leaves_out():
    code = function("def f(a):\n with a:\n  for x in a:\n   if x: a()").__code__
    expected = ["JUMP_BACKWARD"] if (3, 13) <= VERSION < (3, 15) else []
    assert [fault.split()[0] for fault in faults(code) if GAP in fault] == expected


@pytest.mark.skipif(VERSION >= (3, 13), reason="the jump's own handler is looked up")
def test_catches_a_loop_whose_head_starts_the_region():
    def uncover(instructions):
        head = named(instructions, "JUMP_BACKWARD").target
        instructions.insert(instructions.index(head), Instruction("NOP", 0, NOWHERE))

    assert_caught(edited("def f(a):\n with a:\n  for x in a: a()", uncover), GAP)


@pytest.mark.skipif(versions.COMPREHENSIONS_HAVE_FRAMES, reason="a comprehension is a function")
def test_follows_a_cell_through_an_inlined_comprehension():
    def forget_to_restore(instructions):
        for before, each in pairwise(instructions):
            if each.name == "STORE_FAST" and before.name != "FOR_ITER":
                each.name, each.argument = "POP_TOP", 0

    source = "def f(a):\n [a for a in a]\n return a, lambda: a"
    assert faults(edited(source, len)) == []
    assert_caught(edited(source, forget_to_restore), "needs a cell in `a`")


def test_nested_faults_names_the_function_and_passes_over_plain_code():
    plain = compile("def f(a):\n with a:\n  for x in a:\n   if x: a()\ndef g(): return 1", "", "exec")
    assert nested_faults(plain, plain) == []
    constants = [
        each.replace(co_linetable=b"") if getattr(each, "co_name", "") == "g" else each for each in plain.co_consts
    ]
    (fault,) = nested_faults(plain.replace(co_consts=tuple(constants)), plain)
    assert fault.startswith("g, line 5: the location table")
