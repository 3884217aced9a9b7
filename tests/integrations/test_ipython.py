import pytest

from tests.integrations.test_decorator import PROBE

DEFINE = "def check(values):\n    return all(value > 0 for value in values)\n"
CALL = "check([Probe()]);"


@pytest.fixture
def shell(project, tmp_path):
    """Runs cells in a real IPython shell, and returns what they print."""

    def run(*cells):
        script = f"""
            from IPython.core.interactiveshell import InteractiveShell
            shell = InteractiveShell.instance(colors="nocolor")
            for cell in {[PROBE, *cells]!r}:
                shell.run_cell(cell, store_history=True)
        """
        project.write("session.py", script)
        status, stdout, stderr = project.python("session.py", IPYTHONDIR=str(tmp_path / "ipython"))
        assert status == 0 and "cellopt" not in stderr, stderr
        return stdout

    return run


def test_load_and_unload(shell):
    cells = [DEFINE + CALL, "%load_ext cellopt", DEFINE, CALL, "%reload_ext cellopt", DEFINE + CALL]
    decorated = "import cellopt\n@cellopt.optimize\n" + DEFINE + CALL
    cells += [decorated, "%unload_ext cellopt", DEFINE + CALL, decorated]
    assert shell(*cells).split() == ["plain", "fused", "fused", "fused", "plain", "fused"]


def test_magics_await_imports_and_future_flags(shell):
    cell = """\
import asyncio, math
%config InteractiveShell.ast_node_interactivity = "last_expr"
await asyncio.sleep(0)
class Checker:
    def check(self, values: Undefined):
        return math.floor(all(value > 0 for value in values))
Checker().check([Probe()])
"""
    assert shell("%load_ext cellopt", "from __future__ import annotations", cell).split() == ["fused", "Out[4]:", "1"]


def test_errors_look_the_same(shell):
    cells = DEFINE, "check(['a'])", "def f(:", "print('first')\ndef f(): pass\nreturn"
    # The entry of an inlined generator expression has no `.0`.
    assert shell("%load_ext cellopt", *cells).replace("(.0)", "()") == shell("pass", *cells).replace("(.0)", "()")


def test_leaves_alone_what_another_extension_changed_or_may_compile(shell):
    transformer = """\
import ast
class Negate(ast.NodeTransformer):
    def visit_Return(self, node):
        return ast.Return(ast.UnaryOp(ast.Not(), node.value))
get_ipython().ast_transformers.append(Negate())
"""
    compiler = "get_ipython().ast_transformers.clear(); numba = type(sys)('numba')"
    output = shell("%load_ext cellopt", transformer, DEFINE + "print(check([1]))", compiler, DEFINE + CALL)
    assert output.split() == ["False", "plain"]


LOOP = "rows = [[Probe()]]\nfor row in rows:\n    found = all(value > 0 for value in row)\n"


def test_the_top_level_of_a_cell(shell):
    shown = "[len(row) for row in rows if all(value > 0 for value in row)]"
    output = shell(LOOP, "%load_ext cellopt", LOOP, shown, "print(found, 'value' in globals(), locals() is globals())")
    assert output.split() == ["plain", "fused", "fused", "Out[5]:", "[1]", "True", "False", "True"]


def test_a_shell_with_locals_of_its_own_keeps_the_top_level_plain(shell):
    own = "get_ipython().user_ns = dict(globals())"
    assert shell("%load_ext cellopt", own, LOOP, "print('row' in globals())").split() == ["plain", "False"]


def test_run_magic(shell, project):
    project.write("work.py", PROBE + LOOP + DEFINE + CALL)
    cells = (
        "%run work.py",
        "%load_ext cellopt",
        "%run work.py",
        "%run -i work.py",
        "%unload_ext cellopt",
        "%run work.py",
    )
    assert shell(*cells).split() == ["plain"] * 2 + ["fused"] * 4 + ["plain"] * 2


def test_errors_at_the_top_level_look_the_same(shell, project):
    failing = LOOP.replace("Probe()", "'text'")
    project.write("failing.py", failing)
    project.write("broken.py", "for row in:")
    cells = failing, "%run failing.py", "%run broken.py", "1 + 1"
    assert shell("%load_ext cellopt", *cells).replace("(.0)", "()") == shell("pass", *cells).replace("(.0)", "()")


def test_guards_on_the_functions_of_a_cell_hold(shell):
    cell = """\
class Where:
    def __gt__(self, other):
        print(sys._getframe(1).f_code.co_name)
def above(value, floor=0):
    return value > floor or value in {1, 2}
def check(values):
    for value in values:
        above(value)
values = list([Where()])
check(values)
for value in values:
    above(value)
"""
    assert shell("%load_ext cellopt", cell).split() == ["check", "<module>"]
