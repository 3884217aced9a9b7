import os
import pty
import subprocess
import sys

import pytest

from cellopt import __version__
from cellopt.cli.main import COMMANDS


def test_version_and_help(cellopt):
    assert cellopt("--version") == (0, f"cellopt {__version__}\n", "")
    listing = cellopt("--help")[1]
    for name in COMMANDS:
        status, text, _ = cellopt(name, "--help")
        assert name in listing and status == 0 and f"cellopt {name}" in text and "--disable PASS" in text


@pytest.mark.parametrize(
    "args, named",
    [
        ("", "give a command"),
        ("explian x", "unknown command 'explian'"),
        ("explain", "PATH"),
        ("explain missing.py", "missing.py: no such file"),
        ("explain lib.py --disable fusion", "unknown pass 'fusion'"),
        ("explain lib.py --jsno", "unknown option --jsno"),
        ("explain broken.py", "broken.py:1:7: syntax error"),
        ("explain binary.py", "binary.py"),
        ("explain sys", "no Python source"),
        ("explain empty", "no Python files"),
        ("diff broken.py", "broken.py:1:7: syntax error"),
        ("build broken.py", "broken.py:1:7: syntax error"),
        ("clean missing", "missing: no such file"),
        ("profile", "give a script"),
        ("profile missing.py", "missing.py: No such file"),
        ("profile -m missing", "missing: no such module"),
        ("bench broken.py", "broken.py:1:7: syntax error"),
        ("bench --runs 1 lib.py", "at least 2"),
        ("run --disable fusion lib.py", "unknown pass 'fusion'"),
    ],
)
def test_mistake_gets_one_line(project, cellopt, args, named):
    project.write("broken.py", "def f(:\n")
    project.write("binary.py", b"\xff\x00")
    project.write("empty/notes.txt", "")
    status, stdout, stderr = cellopt(*args.split())
    assert (status, stdout, stderr.count("\n")) == (2, "", 1) and named in stderr


def test_run_loads_neither_argparse_nor_rich(cellopt):
    assert cellopt("run", "-c", "import sys; print({'argparse', 'rich'} & set(sys.modules))")[1] == "set()\n"


def test_project_modules_are_not_imported_in_place_of_ours(project, cellopt):
    for name in "argparse", "bytecode", "dataclasses", "json", "rich":
        project.write(f"{name}.py", "raise SystemExit('imported')")
    status, _, stderr = cellopt("explain", ".")
    assert (status, stderr) == (0, "")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_is_for_terminals(project, cellopt, no_color):
    assert "\x1b" not in cellopt("diff", "lib.py")[1]
    ours, theirs = pty.openpty()
    env = project.env | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([sys.executable, "-m", "cellopt", "diff", "lib.py"], cwd=project.folder, env=env, stdout=theirs)
    os.set_blocking(ours, False)
    shown = os.read(ours, 65536)
    os.close(ours), os.close(theirs)
    assert b"positive" in shown and (b"\x1b[32m" in shown) == (not no_color)
