import os
import signal
import site
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import pytest

os.environ["CELLOPT_STRICT"] = "1"  # a failing pass raises, here and in every child process
collect_ignore = ["conformance", "faults"]
pytest.register_assert_rewrite("tests.programs")

# A background job inherits Ctrl-C as ignored, and would pass that on to the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

FUNCTION = "def f(xs, k):\n    return any(x > k for x in xs)\n"
# A module with this text knows whether it was optimized.
MODULE = FUNCTION + f"ON = f.__code__.co_code != compile({FUNCTION!r}, '', 'exec').co_consts[0].co_code\n"
# This needs the entry fold, and so the `bytecode` library.
FOLDED = """
def g(a, b, **options):
    tax = options.pop("tax", 0)
    discount = options.pop("discount", 0)
    if options:
        raise TypeError
    return a + b + tax - discount
"""


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="write tests/passes/snapshots anew")


def prints(text):
    """What `Project.python` returns for a process that succeeds and prints this."""
    return 0, text + "\n", ""


class Project:
    """A folder of files, and Python processes that run in it with caching on and a home of their own."""

    def __init__(self, root: Path):
        self.folder = root / "project"
        self.folder.mkdir()
        self.executable = sys.executable
        self.user_cache = root / "home" / "cellopt"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CELLOPT"))}
        self.env.pop("VIRTUAL_ENV", None)
        self.env.update(CELLOPT_STRICT="1", PYTHONHASHSEED="0", XDG_CACHE_HOME=str(self.user_cache.parent))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def python(self, *args, stdin="", **env):
        """(status, stdout, stderr) of `python *args`; keywords are environment variables."""
        command = [self.executable, *map(str, args)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env | env, input=stdin, capture_output=True, text=True, timeout=120
        )
        return done.returncode, done.stdout, done.stderr

    def run(self, *args, **keywords):
        """The same for `python -m cellopt run *args`."""
        return self.python("-m", "cellopt", "run", *args, **keywords)

    def environment(self, *packages):
        """From now on, run in a new virtual environment that sees cellopt and has these packages. Its site folder."""
        root = self.folder.parent / "env"
        venv.create(root, symlinks=True)
        [folder] = root.glob("lib/*/site-packages")
        lines = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
        self.write(folder / "outer.pth", "".join(lines))
        for name in packages:
            self.write(folder / name / "__init__.py", MODULE)
            self.write(folder / name / "part.py", MODULE)
        self.executable = root / "bin" / "python"
        return folder

    def entries(self):
        return sorted(self.folder.rglob("*.cellopt-*"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())
