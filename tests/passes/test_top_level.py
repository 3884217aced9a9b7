"""Hot top-level code is fused and inlined in the module's own frame, and its variables stay globals."""

import builtins
import dis
import marshal
import sys
import textwrap

import pytest

from cellopt import versions
from cellopt.options import IMPORT, SHELL, Options
from cellopt.pipeline import optimize
from tests.oracle import assert_same, compile_plain, optimized
from tests.passes.checks import applied, declines, fires, rows

DATA = "rows = list(zip((1, 0, 4), (2, 3, 0)))\n"
LOOP = DATA + "for row in rows:\n    print(any(cell > 2 for cell in row))\n"
# `look` hides that it reads its caller's frame, as a function of another module would. Its calls are unseen.
LOOK = """
import sys
def look(value=None):
    frame = getattr(sys, "_getframe")(1)
    names = getattr(frame, "f_locals")
    print(frame.f_code.co_name, names is globals(), sorted(names))
    return value
"""


def program(source):
    return DATA + textwrap.dedent(source)


def operations(code):
    return {step.opname for step in dis.get_instructions(code)}


@pytest.mark.parametrize(
    "source",
    rows(
        no_loop="print(any(cell for cell in rows[0]))",
        display="for row in rows[0], rows[1]: print(any(cell for cell in row))",
        constants="for name in ('a', 'b'): print(any(letter for letter in name))",
        short_range="for n in range(2, 9): print(any(cell for cell in range(n)))",
        short_comprehension="print([n for n in range(9)])",
        exports="__all__ = ['rows']\nfor name in __all__: print(name)",
        handler="try:\n    import no_such_module\nexcept ImportError:\n    a = 1\nprint(a)\nprint(a)\nif a: print(a)",
        class_body="class A:\n    for row in rows: print(row)",
        skipped="# cellopt: skip\nfor row in rows: print(any(cell for cell in row))",
    ),
)
def test_what_runs_rarely_is_left_alone(source):
    assert assert_same(program(source)).top_level is None


@pytest.mark.parametrize(
    ("source", "reason"),
    rows(
        unseen_item=("for row in rows: print(any(look(cell) for cell in row))", "may look at the frame"),
        unseen_body=("for cell in (row[0] for row in rows): look()", "may look at the frame"),
        unseen_in_comprehension=("print([look(any(c for c in row)) for row in rows])", ""),
        waiting_operand=("for row in rows: print((row, look(), any(c for c in row)))", "holds a temporary"),
        reads_frame=("for row in rows: print(any(cell for cell in row), len(locals()))", "reads its frame"),
        other_builtins=(
            "__builtins__ = {'len': repr}\nfor row in rows: print([*(len(row) for _ in row)])",
            "`__builtins__`",
        ),
        skipped_lambda=("for row in rows: print(max(row, key=lambda c: -c))  # cellopt: skip", "skip"),
    ),
)
def test_declines(source, reason):
    result = declines(LOOK + program(source), "fuse", reason)
    assert not applied(result, "inline")


@pytest.mark.parametrize(
    "source",
    rows(
        loop="for row in rows: print(any(cell > 2 for cell in row))",
        while_loop="while rows: print(all(cell for cell in rows.pop()))",
        nested_ranges="for a in range(20):\n    for b in range(20): last = any(c for c in (a, b))\nprint(last)",
        comprehension="print([row for row in rows if all(cell for cell in row)])",
        captured_item="print([row for row in rows if all(cell >= row[0] for cell in row)])",
        generator_in_generator="print(list(row for row in rows if all(cell for cell in row)))",
        lambda_of_seen_call="print(sorted(rows, key=lambda row: any(not cell for cell in row)))",
        loop_over_generator="for first in (row[0] for row in rows): print(first)",
        under_if="if __name__ == 'sample':\n    import os\n    for row in rows: print(any(c for c in row))",
        under_with="""
            import contextlib
            with contextlib.suppress(ZeroDivisionError), contextlib.nullcontext():
                for row in rows: print(all(1 / cell for cell in row))
            print(row)
        """,
        caught_outside="""
            import traceback
            try:
                for row in rows: print(all(1 / cell for cell in row))
            except ZeroDivisionError as error:
                print(traceback.extract_tb(error.__traceback__), error.__traceback__.tb_next.tb_frame.f_locals["cell"])
        """,
        in_handler_and_finally="""
            try:
                1 / 0
            except ZeroDivisionError:
                for row in rows: print(any(cell for cell in row))
            finally:
                for row in rows: print(all(1 / cell for cell in row))
        """,
        uncaught="for row in rows: print(all(1 / cell for cell in row))",
        missing_global="for row in rows: print(any(cell > limit for cell in row))",
        global_named_like_item="cell = 'kept'\nfor row in rows: print(any(cell for cell in row), cell)",
        walrus="for row in rows: print(any((last := cell) > 2 for cell in row), last)",
        deleted="for row in rows:\n    found = any(cell for cell in row)\n    del row, found\nprint(found)",
        patched_builtin="for row in rows:\n    print(any(cell for cell in row))\n    globals()['any'] = list",
        beside_closures="for row in rows: a = any(c for c in row); print(a, [f() for f in [lambda: c for c in row]])",
        same_constants="a = (1, 2.5)\nfor row in rows:\n    b = (1, 2.5)\n    print(any(c for c in row), a is b)",
        same_items="a = 2.5\nfor row in rows: print(any(c is a for c in [2.5]))",
        beside_async_generator="""
            async def items(): yield 1
            made = (item async for item in items())
            for row in rows: print(any(cell for cell in row))
        """,
        unseen_call_after="for row in rows: look(any(cell for cell in row)); look()",
        unseen_call_in_branch="for row in rows:\n    if all(cell for cell in row): look()\n    else: look()",
        many_names="".join(f"n{n} = {n}.5\n" for n in range(300))
        + "for row in rows: print(any(c < n299 for c in row))",
    ),
)
def test_fuses(source):
    assert "LOAD_NAME" in operations(fires(LOOK + program(source), "fuse").code)


@pytest.mark.parametrize(
    "source",
    rows(
        key="for row in rows: print(max(row, key=lambda cell: cell % 3))",
        small_function="def double(n): return 2 * n\nfor row in rows: print(double(row[0]))",
    ),
)
def test_inlines(source):
    fires(LOOK + program(source), "inline")


@pytest.mark.skipif(versions.EVERY_SLOT_IS_COPIED_TO_GLOBALS, reason="the outer loop stays as written")
def test_inlines_in_a_quiet_loop_inside_a_loud_one():
    source = """
        def double(n): return 2 * n
        for row in rows:
            for cell in row: print(double(cell))
            look()
    """
    fires(LOOK + program(source), "inline")


def test_guards_expect_the_code_that_the_module_gives_its_functions():
    result = optimized(program("def double(n): return 2 * n\nfor row in rows: double(row[0])"))
    code, names, calls = marshal.loads(marshal.dumps(result.top_level)), {}, []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    try:
        exec(code, names)
    finally:
        sys.setprofile(None)
    assert calls == ["<module>"]


def test_a_statement_in_a_copy_of_finally_that_never_runs():
    source = """
        found, rows = [], [[1], [2]] * 200
        for row in rows:
            try:
                try:
                    if 4: break
                finally:
                    try: found.extend(cell for cell in row)
                    finally: print(found)
            finally:
                import math
    """
    fires(source, "fuse" if sys.version_info >= (3, 12) else "toplevel")


def test_only_hot_loops_look_names_up_as_globals():
    result = fires("n = 300\nwhile n:\n    n -= 1\nprint(n)", "toplevel")
    lookups = {(step.positions.lineno, step.opname) for step in dis.get_instructions(result.top_level)}
    assert {(1, "STORE_NAME"), (3, "LOAD_GLOBAL"), (3, "STORE_GLOBAL"), (4, "LOAD_NAME")} <= lookups
    assert "JUMP_BACKWARD" in operations(result.top_level)  # on 3.11, nothing else makes the interpreter specialize


def test_the_other_code_runs_with_locals_of_its_own():
    global_names, local_names = {}, {}
    exec(optimized(LOOP).code, global_names, local_names)
    assert (sorted(local_names), list(global_names)) == (["row", "rows"], ["__builtins__"])


def test_what_escapes_has_its_names_and_flags():
    source = """
        for row in rows:
            made = lambda: (cell for cell in row), (lambda: 0 for cell in row), any(cell for cell in row)
            for code in made[0].__code__, made[0]().gi_code, made[1].gi_code, next(made[1]).__code__:
                print(code.co_qualname, code.co_flags, code.co_firstlineno, code.co_freevars)
    """
    fires(program(source), "fuse")


def test_the_module_gains_no_name_when_an_operator_looks_at_the_frame():
    source = """
        import sys
        class Nosy:
            def __bool__(self):
                return not sys._getframe(1).f_locals
        cell, rows = "kept", [[Nosy()]]
        for row in rows: any(cell for cell in row)
        print(cell, sorted(globals()))
        try:
            for row in rows: any(cell or 1 / 0 for cell in row)
        except ZeroDivisionError:
            print(sorted(globals()))
    """
    fires(source, "fuse")


@pytest.mark.parametrize("obstacle", ["def f(): pass", "n: int = 1", "import os"])
def test_inside_a_loop_that_stays_as_written_the_module_gains_no_name(obstacle):
    source = f"""
        import sys
        class Nosy:
            def __bool__(self):
                return not sys._getframe(1).f_locals
        rows = [[Nosy()]]
        for row in rows:
            {obstacle}
            print(any(cell for cell in row), sorted(globals()))
        print(sorted(globals()))
    """
    if versions.EVERY_SLOT_IS_COPIED_TO_GLOBALS:
        declines(source, "fuse", "stays as written")
    else:
        fires(source, "fuse")


def test_another_thread_sees_and_sets_the_variables():
    source = """
        import threading
        turns, is_running = 0, True
        def stop():
            global is_running
            while turns < 50:
                pass
            is_running = False
        threading.Thread(target=stop).start()
        while is_running:
            turns += any(n for n in (0, 1))
        print(turns >= 50)
    """
    fires(source, "fuse")


def test_temporaries_are_gone_when_the_statement_ends():
    source = """
        class Loud:
            def __del__(self): print("released")
        rows = [[Loud()]]
        while rows: found = any(cell for cell in rows.pop())
        print("after")
    """
    fires(source, "fuse")


def test_it_runs_where_cellopt_is_missing(monkeypatch, capsys):
    code = optimized(LOOP).top_level
    monkeypatch.delattr(builtins, "__cellopt__")
    exec(code, {})
    assert capsys.readouterr().out.split() == ["False", "True", "True"]


def test_an_import_does_not_pay_for_the_main_block():
    source = "if __name__ == '__main__':\n" + textwrap.indent(LOOP, "    ")
    assert optimize(source, compile_plain(source), Options(), runner=IMPORT).top_level is None
    assert optimize(source, compile_plain(source), Options()).top_level
    source = source.replace("==", "!=")
    assert optimize(source, compile_plain(source), Options(), runner=IMPORT).top_level


def test_an_import_with_a_long_top_level_pays_only_for_nested_loops():
    table = "".join(f"n{n} = {n}\n" for n in range(400))
    for loop, is_hot in ("for row in rows: n = row", False), ("for row in rows:\n    for n in row: pass", True):
        assert bool(optimize(table + loop, compile_plain(table + loop), Options(), runner=IMPORT).top_level) is is_hot
        assert optimize(loop, compile_plain(loop), Options(), runner=IMPORT).top_level


def test_a_shell_gets_each_statement_and_shows_the_last(capsys):
    source = LOOP + "[row for row in rows if all(cell for cell in row)]\n"
    (_, loop), _, (_, shown) = optimize(source, compile_plain(source), Options(), runner=SHELL).statements
    names = {"rows": [(1, 2), (0, 3)]}
    for code in loop, shown:
        assert "__cellopt__" in code.co_names
        exec(code, names)
    assert capsys.readouterr().out.splitlines() == ["False", "True", "[(1, 2)]"]
