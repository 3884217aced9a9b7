"""Whole processes: what it costs to start, and what a script gains."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path

from perf.sides import CELLOPT, PLAIN, WAYS_IN, BenchmarkError, Side
from perf.timing import Case, Effort, Row, time_processes

# `import django` alone loads next to nothing.
SCRIPT = """\
import django.contrib.admin, django.core.wsgi, django.db.models, django.forms
import jsonschema, networkx, sqlglot


def any_above(values, limit):
    return any(value > limit for value in values)


assert any_above([1, 2], 1)
"""
PACKAGES = "django", "jsonschema", "networkx", "sqlglot"
TABLE = '[tool.cellopt]\nexclude = ["*.migrations"]\n'
DEFAULT = Side("cellopt", ("-m", "cellopt", "run"))
SITE = Path(sysconfig.get_path("purelib"))


def site_cache(side: Side, scratch: Path) -> Path:
    return side.cache(scratch) / SITE.relative_to(SITE.anchor)


def check_rewrites(side: Side, script: Path, scratch: Path, modules: list[str]) -> None:
    """A start that optimizes nothing would look good. This also fills the caches."""
    environment = side.environment(scratch) | {"CELLOPT_VERBOSE": "1"}
    said = subprocess.run(side.command(script), env=environment, capture_output=True, text=True).stderr
    for module in modules:
        if not re.search(rf"^cellopt: (optimized|from the cache): {module}\S*: [1-9]", said, re.MULTILINE):
            raise BenchmarkError(
                f"nothing was rewritten in {module}; is perf/requirements.txt installed?\n{said[-2000:]}"
            )


def startup_rows(effort: Effort, scratch: Path) -> Iterator[Row]:
    script, with_table = scratch / "bare" / "app.py", scratch / "project" / "app.py"
    for path in script, with_table:
        path.parent.mkdir()
        path.write_text(SCRIPT)
    with_table.with_name("pyproject.toml").write_text(TABLE)
    turns = effort.processes * effort.values

    def row(name: str, side: Side, path: Path, turns: int, before: Callable[[Side], None] = lambda side: None) -> Row:
        return time_processes(name, {PLAIN: [path], side: [path]}, turns, scratch, before)

    def drop_entries(side: Side) -> None:
        for entry in side.cache(scratch).rglob("*.cellopt-*"):
            entry.unlink()

    def drop_compiled_packages(side: Side) -> None:
        for folder in site_cache(side, scratch).iterdir():
            if folder.is_dir() and folder.name not in ("bytecode", "cellopt"):
                shutil.rmtree(folder)

    check_rewrites(DEFAULT, script, scratch, ["__main__"])
    drop_entries(DEFAULT)
    yield row("unwritable/default", DEFAULT._replace(variables=(("PYTHONDONTWRITEBYTECODE", "1"),)), script, turns)
    yield row("warm/default", DEFAULT, script, turns)
    yield row("warm/with_table", DEFAULT, with_table, turns)
    check_rewrites(CELLOPT, script, scratch, ["__main__", *PACKAGES])
    yield row("warm/all_packages", CELLOPT, script, turns)
    yield row("cold/all_packages", CELLOPT, script, effort.processes, drop_compiled_packages)
    (scratch / "empty.py").touch()
    yield time_processes("empty/run", {PLAIN: ["-m", "empty"], DEFAULT: ["empty.py"]}, 4 * turns, scratch)


def time_script(case: Case, effort: Effort, scratch: Path) -> Row:
    """With full caches. Both sides must print the same."""
    check_rewrites(DEFAULT, case.file, scratch, ["__main__"])
    plain, optimized = (
        subprocess.check_output(side.command(case.file), env=side.environment(scratch)) for side in (PLAIN, DEFAULT)
    )
    if plain != optimized:
        raise BenchmarkError(f"{case.name} gives another result under {DEFAULT.name}")
    return time_processes(case.name, {PLAIN: [case.file], DEFAULT: [case.file]}, 2 * effort.processes, scratch)


def print_cache_sizes(scratch: Path) -> None:
    for name in PACKAGES:
        plain = sum(file.stat().st_size for file in (site_cache(PLAIN, scratch) / name).rglob("*.pyc"))
        ours = sum(file.stat().st_size for file in (site_cache(CELLOPT, scratch) / name).rglob("*.cellopt-*"))
        print(f"cached code of {name}: {plain:,} -> {ours:,} bytes, {ours / plain:.2f}x")


def time_ways_in(effort: Effort, scratch: Path) -> Row:
    """A process that imports one small module with something to optimize, and calls nothing."""
    module = scratch / "small" / "small.py"
    module.parent.mkdir()
    module.write_text("def above(values, limit):\n    return any(value > limit for value in values)\n")
    arguments: dict[Side, list[str | Path]] = {}
    for side in (PLAIN, *WAYS_IN):
        script = side.built(module, scratch).with_name("start.py")
        script.write_text(f"import sys\nsys.path.insert(0, {str(script.parent)!r})\nimport small\n")
        arguments[side] = [script]
    return time_processes("start/small", arguments, 2 * effort.processes * effort.values, scratch)
