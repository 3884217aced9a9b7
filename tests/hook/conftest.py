import shutil
from pathlib import Path

import pytest

import cellopt
from tests.conftest import MODULE

LIBRARY = """
    def positive(values, floor=0):
        return all(value > floor for value in values)
"""


@pytest.fixture
def app(project):
    """`app.py` prints the result of `lib.py`, then the names of the files that were loaded through cellopt."""
    project.write("lib.py", LIBRARY)
    project.write(
        "probe.py",
        """
        import os, sys

        def optimized():
            loader = sys.modules.get("cellopt.hook.loader")
            paths = [path for path in getattr(loader, "rewritten", ()) if "-packages" not in path]
            return sorted({os.path.basename(path) for path in paths} - {"probe.py", "<string>"})
        """,
    )
    project.write("app.py", "import lib, probe\nprint(lib.positive([1]), *probe.optimized())")
    return project


@pytest.fixture
def own(project):
    """A project with the module `own`, whose `ON` says whether it was optimized."""
    project.write("own.py", MODULE)
    return project


@pytest.fixture
def checkout(app, tmp_path):
    """A copy of the package that the project's processes use, and that a test may change."""
    root = tmp_path / "checkout"
    shutil.copytree(Path(cellopt.__file__).parent, root / "cellopt")
    (root / "setup.cfg").touch()
    app.env["PYTHONPATH"] = str(root)
    return root / "cellopt"
