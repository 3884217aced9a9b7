"""The files of this checkout that `site` reads, in an environment that has nothing else of cellopt's."""

import shutil
import sys
import venv
from pathlib import Path

import pytest

import cellopt
from tests.conftest import MODULE, prints

ROOT = Path(__file__).parents[2]


@pytest.fixture
def bare(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    for name in "cellopt.pth", "cellopt.start", "_cellopt_start.py":
        shutil.copy(ROOT / name, site)
    (site / "cellopt").symlink_to(Path(cellopt.__file__).parent)
    project.executable = tmp_path / "env/bin/python"
    project.write("own.py", MODULE)
    return project


def test_usual_spellings(bare):
    source = "import own, sys; print(own.ON, 'cellopt' in sys.modules)"
    for value in "1", "true", "YES", "on":
        assert bare.python("-c", source, CELLOPT=value) == prints("True True")
    for value in "", "0", "False", "no", "OFF":
        assert bare.python("-c", source, CELLOPT=value) == prints("False False")
    status, stdout, stderr = bare.python("-c", source, CELLOPT="maybe")
    assert (status, stdout) == (0, "False True\n") and "CELLOPT must be 1 or 0" in stderr


@pytest.mark.skipif(sys.version_info < (3, 15), reason="PEP 829")
def test_no_deprecated_import_line_is_run(bare):
    stderr = bare.python("-v", "-c", "pass", CELLOPT="1")[2]
    assert "cellopt.pth are suppressed" in stderr and "cellopt.pth are deprecated" not in stderr
