import ast
import shutil
from pathlib import Path

from cellopt.cli.releases import drop_releases


def new_side(diff):
    return "\n".join(line[1:] for line in diff.splitlines()[2:] if line[0] in "+ ")


def test_shows_the_loop_of_changed_functions_only(cellopt):
    status, stdout, stderr = cellopt("diff", "lib.py")
    assert (status, stderr) == (0, "") and stdout.startswith("--- lib.py\n+++ lib.py (optimized)\n@@ -1,2 +1,")
    assert "-    return all((value > floor for value in values))\n" in stdout
    after = new_side(stdout)
    assert "if all is builtins.all:" in after and "for value in values:" in after and "break" not in after
    assert "untouched" not in stdout and "except" not in stdout and "None" not in stdout
    assert len(after.splitlines()) <= 12


def test_folded_entry_is_a_signature(project, cellopt):
    source = """
        def move(*args):
            if not 2 <= len(args) <= 3:
                raise TypeError("move(x, y[, steps])")
            x = args[0]
            y = args[1]
            steps = args[2] if len(args) > 2 else 1
            return (x + y) * steps
    """
    project.write("entry.py", source)
    after = new_side(cellopt("diff", "entry.py")[1])
    assert after.startswith("def move(x, y, steps=1") and "args[" not in after


def test_header_is_kept_and_new_signatures_show(project, cellopt):
    source = """
        @register
        def wide(values: list, floor: int = 0) -> bool:
            return any(value > floor for value in values)

        def pair(*args):
            a, b = args
            return a + b
    """
    project.write("entry.py", source)
    stdout = cellopt("diff", "--rewrite-signatures", "entry.py")[1]
    assert " @register\n def wide(values: list, floor: int=0) -> bool:\n" in stdout
    assert "-def pair(*args):\n-    a, b = args\n+def pair(a, b" in stdout


def test_bytecode(cellopt):
    before, after = cellopt("diff", "--dis", "--function", "positive", "lib")[1].split("@@ positive: optimized @@")
    assert "MAKE_CELL" in before and "FOR_ITER" in after.partition("Disassembly of")[0]
    assert "(<linked all>)" in after and " at 0x" not in before


def test_says_when_nothing_changes(cellopt):
    status, stdout, stderr = cellopt("diff", "--function", "untouched", "lib.py")
    assert (status, stdout) == (0, "") and "No function named untouched is rewritten" in stderr


def test_no_internal_name_shows_in_odd_programs(project, cellopt):
    shutil.copytree(Path(__file__).parents[1] / "conformance", project.folder / "odd")
    status, stdout, stderr = cellopt("diff", "odd")
    assert (status, stderr) == (0, "") and stdout.count("\n@@") > 100
    assert not [
        line for line in stdout.splitlines() if line[:1] == "+" and ("\\x00cellopt" in line or "None.<" in line)
    ]


def test_only_releases_are_dropped():
    tree = ast.parse("def f(xs):\n best = None\n for x in xs:\n  use(best)\n  best = None\n  x = None\n best = None")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in ("best", "x"):
            node.id += ".1"
    drop_releases(tree)
    assert ast.unparse(tree).split()[2:] == "best.1 = None for x.1 in xs: use(best.1) best.1 = None".split()
