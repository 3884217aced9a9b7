"""Each part of the package imports only from those listed before it, so there is no circle among them."""

import ast
from pathlib import Path

import pytest

import cellopt

PACKAGE = Path(cellopt.__file__).parent
# A module belongs to the longest of these that its name starts with.
LAYERS = """
    versions limits options decisions wording quiet interruptions constant_keys runtime
    analysis ir
    rewrite.core rewrite.lower rewrite.packs rewrite.closures rewrite.inline rewrite.fuse rewrite
    signatures emit toplevel pipeline
    hook integrations __init__ cli __main__
""".split()
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in sorted(PACKAGE.rglob("*.py"))}


def layer_of(name):
    """What is in no layer is a name of the package's `__init__`, or a new module that needs its place in the list."""
    found = [layer for layer in LAYERS if f"{name}.".startswith(f"{layer}.")]
    assert found or not name or hasattr(cellopt, name), f"`{name}` is in no layer"
    return max(found, key=len, default="__init__")


def upward_imports(name, source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for package, _, inside in ((start + alias.name).partition(".") for alias in node.names):
                if package == "cellopt" and LAYERS.index(layer_of(inside)) > LAYERS.index(layer_of(name)):
                    yield f"{name}, line {node.lineno}: {layer_of(inside)}"


def test_no_import_points_upwards():
    assert [found for name, path in MODULES.items() for found in upward_imports(name, path.read_text())] == []


@pytest.mark.parametrize(
    "name, source",
    [
        ("analysis.calls", "from cellopt.ir import nodes"),
        ("rewrite.core.job", "from cellopt.rewrite.passes import PASSES"),
        ("rewrite.lower.calls", "from cellopt.rewrite import fuse"),
        ("hook.finder", "def f(): from cellopt.integrations.ipython import load"),
        ("hook.finder", "import cellopt"),
        ("integrations.ipython", "from cellopt import install"),
    ],
)
def test_notices_one_that_does(name, source):
    assert list(upward_imports(name, source))
