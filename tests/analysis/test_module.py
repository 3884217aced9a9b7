"""Facts about a module come from its code and its tree, however its text is laid out."""

import ast
import gc
import sys
import weakref

import pytest

from cellopt import pipeline
from cellopt.analysis.candidates import candidates
from cellopt.analysis.exclusions import Exclusions
from tests.analysis.samples import function_f, module_of
from tests.oracle import optimized
from tests.passes.checks import rows

BODY = "def f(xs):\n    return any(x for x in xs)\n"


def reason(source):
    function = function_f(source)
    return Exclusions(function.module).reason(function)


@pytest.mark.parametrize(
    ("statement", "name", "origin"),
    [
        ("import a.b", "a.b.c", "a.b.c"),
        ("import a.b.c as d", "d.e", "a.b.c.e"),
        ("import a as b", "b", "a"),
        ("import a, a.b", "a.c", "a.c"),
        ("from a.b import c, d as e", "e", "a.b.d"),
        ("from ..a import b", "b", "..a.b"),
        ("import a\nfor a in (): pass", "a.b", ""),
        ("from a import *\nb = 1", "b", ""),
        ("\n".join(f"n{n} = {n}.5" for n in range(300)) + "\nfrom .a import b", "b", ".a.b"),
        ("", "len", "builtins.len"),
    ],
    ids=lambda text: text[-30:],
)
def test_origin(statement, name, origin):
    assert module_of(statement).origin(ast.parse(name, mode="eval").body) == origin


def test_hides():
    module = module_of("import a.b\nfor c in (): pass\ndef f(x):\n    global d\n    d = 1\nclass K:\n    y = 1")
    assert all(map(module.hides, ["a", "c", "d", "f", "K", "id", "KeyError", "__name__"]))
    assert not any(map(module.hides, ["b", "x", "y", "_"]))
    assert module_of("from a import *").hides("x")


@pytest.mark.parametrize(
    "before",
    rows(
        import_in_a_docstring='"""\nimport torch\n"""',
        relative_import="from .torch import a",
        member_of_that_name="from a import torch",
        call_in_a_comment="# jit(f) is slower",
        call_in_a_string="jit = 'jit(f)'",
        decorator_that_starts_like_one="@scripted_test",
        decorator_that_holds_one="@compiles(a)",
        skip_in_a_string="a = '# cellopt: skip'",
        skip_quoted_in_a_comment="# write `# cellopt: skip`",
        another_word="# cellopt: skipped",
    ),
)
def test_not_excluded(before):
    assert not reason(f"{before}\n{BODY}")


@pytest.mark.parametrize(
    "before",
    rows(
        second_statement="import os; import numba",
        continued_line="import os, \\\n torch.nn",
        inside_a_function="def g():\n    from jax.numpy import a",
        call_with_spaces="def g(): return a.jit( f )",
        call_with_options="def g(): return njit(types=(a(), b))(f)",
        decorator="@a.njit(cache=True)",
        decorator_of_two_words="@maybe_compile",
        script="@a.script",
        skip="#cellopt:skip",
        skip_after_another_comment="# noqa  # cellopt: skip, it is slow",
    ),
)
def test_excluded(before):
    assert reason(f"{before}\n{BODY}")


@pytest.mark.parametrize(
    ("body", "expected"),
    rows(
        no_spaces=("a,b=args", True),
        spaces=("a = args [0]", True),
        keyword=("a = kwargs . pop('a')", True),
        test=("if(args): a = 1", True),
        in_a_comment=("a = b[0]  # args[0]", False),
        in_a_string=("a = len('len(args)')", False),
        spread=("a = len(g(*args))", False),
    ),
)
def test_entry_candidates(body, expected):
    assert bool(candidates(module_of(f"def f(*args, **kwargs):\n    {body}\n    return a"))[1]) == expected


def test_forwarding_candidate():
    assert candidates(module_of("def f(**kwargs): return g(** kwargs)"))[0]
    assert not candidates(module_of("def f(**kwargs): return g('**kwargs')"))[0]


def test_other_collections():
    module = module_of("a=b=deque()\nif a: self.c: T = (\n  collections.Counter())\nd = 'e = deque('\n# f = deque()")
    assert module.other_collections == {"a", "b", "c"}


def test_writes_cells():
    assert not module_of("a = b.cell_contents  # b.cell_contents = a").writes_cells
    for write in ["a.cell_contents, b = c", "del (a.cell_contents)", "setattr(a, 'cell_contents', 1)"]:
        assert module_of(write).writes_cells


@pytest.mark.parametrize(
    "source",
    rows(
        first_line=BODY,
        form_feed="a = 1\n\f" + BODY,
        form_feed_in_a_class="class A:\n\f  def f(): pass",
        lambda_on_the_first_line="é = lambda: (a,\n b)",
        lambda_in_the_first_column="lambda: a",
        far_down="\n" * 5000 + "class A:\n\t@a\n\tdef f(): return f'{a}'",
    ),
)
def test_definition_has_the_positions_of_the_file(source):
    whole = next(node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.Lambda))
    alone = module_of(source).functions[0].node
    assert ast.dump(alone, include_attributes=True) == ast.dump(whole, include_attributes=True)


def test_no_tree_outlives_its_function(monkeypatch):
    """Else a module's memory would be that of all its trees together."""
    alive, most, rewrite = weakref.WeakSet(), [], pipeline.rewrite

    def counting(shared, function, *rest):
        gc.collect()
        alive.update([function.node, function.scope])
        most.append(len(alive))
        return rewrite(shared, function, *rest)

    monkeypatch.setattr(pipeline, "rewrite", counting)
    result = optimized("".join(BODY.replace("def f", f"def f{n}") for n in range(5)))
    assert len(result.changes) == 5
    assert most == [2] * 5


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_bound_of_a_type_parameter_is_no_definition():
    module = module_of("if a:\n    def f[T: g(lambda: 0)](xs): pass")
    assert [function.code.co_name for function in module.functions] == ["f"]
