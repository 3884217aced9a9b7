import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

os.environ["CELLOPT_STRICT"] = "1"  # a failing pass raises, here and in every child process
collect_ignore = ["conformance"]

# A background job inherits Ctrl-C as ignored, and would pass that on to the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Project:
    """A folder of files, and Python processes that run in it with caching on and a home of their own."""

    def __init__(self, root: Path):
        self.folder = root / "project"
        self.folder.mkdir()
        self.user_cache = root / "home" / "cellopt"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CELLOPT"))}
        self.env.update(CELLOPT_STRICT="1", PYTHONHASHSEED="0", XDG_CACHE_HOME=str(self.user_cache.parent))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def python(self, *args, stdin="", **env):
        """(status, stdout, stderr) of `python *args`; keywords are environment variables."""
        command = [sys.executable, *map(str, args)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env | env, input=stdin, capture_output=True, text=True, timeout=120
        )
        return done.returncode, done.stdout, done.stderr

    def run(self, *args, **keywords):
        """The same for `python -m cellopt run *args`."""
        return self.python("-m", "cellopt", "run", *args, **keywords)

    def entries(self):
        return sorted(self.folder.rglob("*.cellopt-*"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())
