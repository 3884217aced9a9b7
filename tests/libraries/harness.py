"""Runs a program that uses a real library both ways, and tells what was rewritten in the optimized run."""

import json
import textwrap
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.oracle import optimized

# Ends every program.
REPORT = """
import json, sys
with open("rewrites.json", "w") as report:
    json.dump(getattr(sys.modules.get("cellopt.hook.loader"), "rewritten", {}), report)
"""


def needs(*packages):
    missing = [package for package in packages if not find_spec(package)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}; `tox -e libraries` installs them")


class Optimized:
    """The last run in `project`."""

    def __init__(self, project, output):
        self.folder = project.folder
        self.lines = output.splitlines()
        self.loaded = json.loads((self.folder / "rewrites.json").read_text())

    def functions(self, module="app"):
        """The outermost functions of one of the program's modules that ran with rewrites."""
        path = self.folder / f"{module}.py"
        if not (counts := self.loaded.get(str(path))):
            return set()
        result = optimized(path.read_text())
        assert sum(counts.values()) == sum(decision.applied for decision in result.decisions)
        return {change.function for change in result.changes}

    def reasons(self, function, module="app"):
        """Why sites in `function` were declined."""
        decisions = optimized((self.folder / f"{module}.py").read_text()).decisions
        return " ".join(each.reason for each in decisions if not each.applied and each.function.startswith(function))

    def rewrites_in(self, package):
        """How many rewrites the library's own code ran with."""
        return sum(sum(counts.values()) for path, counts in self.loaded.items() if package in Path(path).parts)


def write(project, app, **modules):
    project.write("app.py", textwrap.dedent(app) + REPORT)
    for name, source in modules.items():
        project.write(f"{name}.py", source)


def same(project, app, *, options=(), stdin="", **modules):
    """Check that the program `app` succeeds and prints the same under `python` and `cellopt run`."""
    write(project, app, **modules)
    status, output, errors = project.python("app.py", stdin=stdin)
    assert status == 0, errors
    write(project, app, **modules)  # a program may edit its modules
    got_status, got_output, got_errors = project.run("--packages=*", *options, "app.py", stdin=stdin)
    assert got_status == 0, got_errors
    assert (got_output, got_errors) == (output, errors)
    run = Optimized(project, output)
    assert any(run.loaded.values()), "nothing was rewritten, so the comparison shows nothing"
    return run
