"""The test programs that are kept as files, and what their comments declare.

# needs: 3.14                     the oldest version that runs it; `3.14t` is a free-threaded build
# flags: --rewrite-signatures     for `cellopt run`
"""

import re
import sys
import sysconfig
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


def version(text):
    return tuple(map(int, text.split(".")))


class Program:
    def __init__(self, path):
        self.path, self.source = path, path.read_text()
        self.flags = self._header("flags").split()
        self.needs = self._header("needs") or "3"

    def _header(self, name):
        found = re.match(f"# {name}: (.*)", self.source)
        return found[1] if found else ""

    def can_run(self):
        has_build = sysconfig.get_config_var("Py_GIL_DISABLED") or not self.needs.endswith("t")
        return has_build and sys.version_info >= version(self.needs.rstrip("t"))

    def assert_same_in(self, project):
        """It succeeds and prints the same under `python` and `cellopt run`, cold and cached."""
        name = self.path.name
        project.write(name, self.path.read_bytes())
        plain = project.python(name)
        assert plain[0] == 0, plain[2]
        assert project.run(*self.flags, name) == plain
        assert project.entries()
        assert project.run(*self.flags, name) == plain


def programs(*folders):
    """Parameters for a test: the programs in these folders of `tests`."""
    found = [Program(path) for folder in folders for path in sorted((TESTS / folder).glob("*.py"))]
    assert found, folders
    return [
        pytest.param(
            each, id=each.path.stem, marks=pytest.mark.skipif(not each.can_run(), reason=f"needs {each.needs}")
        )
        for each in found
    ]
