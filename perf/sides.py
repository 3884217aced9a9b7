"""The ways of running a benchmark that get compared."""

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class BenchmarkError(Exception):
    """A benchmark could not be built or run, or gave the wrong result."""


class Side(NamedTuple):
    name: str
    launcher: tuple[str, ...] = ()  # what stands between `python` and the script
    variables: tuple[tuple[str, str], ...] = ()
    build: Callable[[Path], None] | None = None  # turns a copy of the benchmark into what gets imported
    rewrites: bool = False  # whether a run in which the hook rewrites nothing is an error

    def command(self, *arguments: str | Path) -> list[str | Path]:
        return [sys.executable, *self.launcher, *arguments]

    def cache(self, scratch: Path) -> Path:
        return scratch / "caches" / self.name

    def environment(self, scratch: Path) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("CELLOPT") and name != "PYTHONDONTWRITEBYTECODE"
        }
        fixed = {"PYTHONHASHSEED": "0", "PYTHONPYCACHEPREFIX": str(self.cache(scratch))}
        return inherited | fixed | dict(self.variables)

    def built(self, file: Path, scratch: Path) -> Path:
        if self.build is None:
            return file
        copy = scratch / "builds" / self.name / file.parent.name / file.stem / file.name
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
        self.build(copy)
        return copy


def call(command: list[str | Path], folder: Path, environment: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def run_with(name: str, *flags: str) -> Side:
    return Side(name, ("-m", "cellopt", "run", "--packages=*", *flags), rewrites="--disable" not in flags)


def compiled_by(name: str, *tool: str) -> Side:
    """Python imports the extension module that `tool` leaves beside the source, in preference to it."""
    return Side(name, build=lambda file: call([sys.executable, "-m", *tool, file.name], file.parent))


def rewrite_with_opast(file: Path) -> None:
    call([sys.executable, "-m", "opast", "--no-run", "--disable", "unused", "-o", file.name, file.name], file.parent)


def decorate_functions(file: Path) -> None:
    source = file.read_text()
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef):
            lines.insert(node.lineno - 1, "@cellopt.optimize")
    file.write_text("\n".join(["import cellopt", *lines, ""]))


# Not `runpy`, whose imports would count as start-up time.
INSTALL = "import cellopt, sys; cellopt.install(packages='*'); del sys.argv[0]; exec(open(sys.argv[0], 'rb').read())"

PLAIN = Side("plain")
CELLOPT = run_with("cellopt")
SIGNATURES = run_with("signatures", "--rewrite-signatures")
WAYS_IN = [
    Side("install", ("-c", INSTALL), rewrites=True),
    run_with("run"),
    Side("variable", variables=(("CELLOPT", "1"), ("CELLOPT_OPTIONS", "--packages=*")), rewrites=True),
    Side("decorator", build=decorate_functions),
]
PEERS = [
    Side("opast", build=rewrite_with_opast),
    compiled_by("cython", "Cython.Build.Cythonize", "--inplace", "-3"),
    compiled_by("mypyc", "mypyc", "--disable-error-code=var-annotated"),
    compiled_by("nuitka", "nuitka", "--module"),
]
