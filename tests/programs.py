"""The test programs that are kept as files, and what their comments declare.

The first line may be one of these:

    # needs: 3.14                     the oldest version that runs it; `3.14t` is a free-threaded build
    # flags: --rewrite-signatures     for `cellopt run`

The last lines say what it tests, so that it cannot come to pass by being left plain. One must hold for each version:

    # rewritten: fuse inline          each of these passes rewrites something in it
    # declined: inline                each of these declines something, and rewrites nothing
    # rewritten before 3.12: fuse     for some versions; also `from 3.12`
"""

import re
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.oracle import optimized

TESTS = Path(__file__).parent
DECLARATION = re.compile(r"^# (rewritten|declined)(?: (before|from) ([\d.]+))?: (.+)$", re.MULTILINE)


def version(text):
    return tuple(map(int, text.split(".")))


class Program:
    def __init__(self, path):
        self.path, self.source = path, path.read_text()
        self.flags = self._header("flags").split()
        self.rewrite_signatures = "--rewrite-signatures" in self.flags
        self.needs = self._header("needs") or "3"

    def _header(self, name):
        found = re.match(f"# {name}: (.*)", self.source)
        return found[1] if found else ""

    def can_run(self):
        has_build = sysconfig.get_config_var("Py_GIL_DISABLED") or not self.needs.endswith("t")
        return has_build and sys.version_info >= version(self.needs.rstrip("t"))

    def assert_as_declared(self):
        decisions = optimized(self.source, rewrite_signatures=self.rewrite_signatures).decisions
        rewritten = {each.rewrite for each in decisions if each.applied}
        found = {"rewritten": rewritten, "declined": {each.rewrite for each in decisions} - rewritten}
        declared = [
            (outcome, passes.split())
            for outcome, side, limit, passes in DECLARATION.findall(self.source)
            if not side or (sys.version_info >= version(limit)) == (side == "from")
        ]
        assert declared, f"end {self.path.name} with a line such as `# rewritten: fuse`; here {found}"
        for outcome, passes in declared:
            assert found[outcome].issuperset(passes), f"{self.path.name} says `{outcome}: {' '.join(passes)}`: {found}"

    def assert_same_in(self, project):
        """It succeeds and prints the same under `python` and `cellopt run`, cold and cached."""
        self.assert_as_declared()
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
