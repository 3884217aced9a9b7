"""What a faulty pass makes never runs: a check stops it, its function stays plain, and the fault is reported."""

import ast

import pytest

from cellopt import pipeline
from cellopt.emit import assembler
from cellopt.emit.instructions import encode
from cellopt.hook.miss import report
from cellopt.ir import nodes
from cellopt.ir.markers import Kind
from cellopt.options import Options
from cellopt.rewrite.core.cursor import Cursor
from tests.oracle import compile_plain
from tests.passes.checks import rows

SOURCE = """
def faulty(xs, k): return tuple(x * k for x in xs)
def sound(xs, k): return tuple(x * k for x in xs)
"""
AT = {"lineno": 2, "col_offset": 0, "end_lineno": 2, "end_col_offset": 1}


def failure():
    """The report on `faulty`, which must be the only function that stays plain."""
    plain, want, got = compile_plain(SOURCE), {}, {}
    result = pipeline.optimize(SOURCE, plain, Options())
    exec(plain, want)
    exec(result.code, got)
    assert got["faulty"].__code__ is want["faulty"].__code__ and got["sound"].__code__ != want["sound"].__code__
    assert {decision.function for decision in result.decisions if decision.applied} == {"sound"}
    [found] = result.failures
    assert (found.function, found.line) == ("faulty", 2)
    with pytest.raises(RuntimeError, match="a pass failed, so this code stays plain(.|\n)*shop.py:2: faulty"):
        report("shop.py", result.failures)  # the tests make it raise; users get a warning
    return found.error


def plant(monkeypatch, statement):
    rewrite = pipeline.rewrite

    def faulty_pass(*arguments):
        job, tree = rewrite(*arguments)
        if tree.name == "faulty":
            tree.body.insert(0, statement)
        return job, tree

    monkeypatch.setattr(pipeline, "rewrite", faulty_pass)


def evaluated(value):
    return ast.Expr(value, **AT)


def misspelt_marker():
    marker = nodes.marker(nodes.name("xs", AT), Kind.TUPLE, AT)
    marker.kind = "tupel"
    return evaluated(marker)


@pytest.mark.parametrize(
    "statement, message",
    rows(
        unknown_marker=(misspelt_marker(), "'tupel' is no kind of marker"),
        marker_written_by_hand=(
            evaluated(ast.Attribute(nodes.name("xs", AT), "<tuple>", ast.Load(), **AT)),
            "`<tuple>` is neither an attribute nor a marker",
        ),
        unresolvable_name=(evaluated(nodes.runtime("tupel", AT)), "the runtime has no `tupel`"),
        leftover_exit=(nodes.Exit(nodes.Label(), AT), "a `Exit` statement is left"),
        leftover_label=(nodes.Labelled(nodes.Label(), [], AT), "a `Labelled` statement is left"),
        leftover_release=(nodes.Release([], AT), "a `Release` statement is left"),
        leftover_unobservable=(nodes.Unobservable([]), "a `Unobservable` statement is left"),
        global_becomes_a_local=(
            nodes.assign("tuple", nodes.constant(0, AT), AT),
            "`tuple` has become a local variable",
        ),
        temporary_becomes_a_global=(evaluated(nodes.name("lost.99", AT)), "`lost.99` has become a global"),
        function_becomes_a_generator=(evaluated(ast.Yield(None, **AT)), "has become another kind of function"),
    ),
)
def test_a_wrong_tree_is_stopped(statement, message, monkeypatch):
    plant(monkeypatch, statement)
    assert message in failure()


def test_wrong_bytecode_is_stopped_by_the_verifier(monkeypatch):
    def appends_to_the_iterator(steps, first_line):
        for step in steps:
            if step.name == "LIST_APPEND" and first_line == 2:
                step.argument -= 1
        return encode(steps, first_line)

    monkeypatch.setattr(assembler, "encode", appends_to_the_iterator)
    assert "UnsafeCode" in (message := failure()) and "needs a list" in message


def test_a_misspelt_field_of_the_cursor_is_stopped(monkeypatch):
    branch = Cursor.branch
    monkeypatch.setattr(Cursor, "branch", lambda cx: cx.but(outt=[]) if cx.unit.scope.name == "faulty" else branch(cx))
    assert "not all of ['outt'] are fields" in failure()
