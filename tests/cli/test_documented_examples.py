"""Runs the examples of the README and the commands page.

A Python block after a line such as "`app.py`:" is a file, and any other is run. In a `console` block each command must
print what follows it, where `...` stands for anything, up to the first line that has a time or a ratio. In a `sh`
block, each command that starts with `python` or `cellopt` must succeed.
"""

import doctest
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^(?:`([\w./]+)`:\n\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FROM_FIRST_TIMING = re.compile(r"^[^\n]*\d(?: m?s|x)\b.*", re.MULTILINE | re.DOTALL)
LAUNCHERS = {"python": [], "cellopt": ["-m", "cellopt"]}
IS_DOCUMENTED_VERSION = sys.version_info[:2] == (3, 13)  # others rewrite and count a little differently


def output_of(project, words):
    status, stdout, stderr = project.python(*LAUNCHERS[words[0]], *words[1:])
    assert status == 0, f"{shlex.join(words)}: {stderr}"
    return stdout


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_examples_work(project, page):
    if page == "README.md":  # its commands are run in a checkout
        shutil.copytree(ROOT / "examples", project.folder / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    project.write("app.py", "print('the program of the reader')")
    commands = 0
    for file, language, text in BLOCK.findall((ROOT / page).read_text()):
        if file:
            project.write(file, text)
        elif language == "python":
            output_of(project, ["python", project.write("block.py", text).name])
        elif language == "sh":
            for words in (shlex.split(part, comments=True) for part in re.split(r"&&|\n", text)):
                if (
                    words
                    and words[0] in LAUNCHERS
                    and words[1:3] not in (["-m", "pip"], ["-m", "pytest"], ["-m", "perf"])
                ):
                    output_of(project, words)
                    commands += 1
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                printed = output_of(project, shlex.split(command, comments=True))
                expected = FROM_FIRST_TIMING.sub("...", shown)
                agrees = doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS)
                assert agrees or not IS_DOCUMENTED_VERSION, f"$ {command}\n{printed}"
                commands += 1
    assert commands
