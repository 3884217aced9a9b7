"""The package root uses the integrations, which use the hook. No import goes back."""

import ast
from pathlib import Path

import pytest

import cellopt

PACKAGE = Path(cellopt.__file__).parent


@pytest.mark.parametrize(("folder", "above"), [("hook", ("integrations", "cli")), ("integrations", ("cli",))])
def test_no_import_points_upwards(folder, above):
    forbidden = {*above, *cellopt.__all__}
    for path in (PACKAGE / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for package, *inside in ((start + alias.name).split(".") for alias in node.names):
                    assert package != "cellopt" or inside and inside[0] not in forbidden, f"{path}:{node.lineno}"
