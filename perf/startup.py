"""What it costs to start."""

import importlib.util
import shutil
from collections.abc import Iterator
from pathlib import Path

from perf.sides import CELLOPT, PLAIN, WAYS_IN, BenchmarkError, Side
from perf.timing import Effort, Row, time_processes, use_cores

# What is imported, and the packages whose caches count. `import django` alone loads next to nothing.
IMPORTS = {
    "sympy": ("sympy", ("sympy", "mpmath")),
    "django": ("django.contrib.admin, django.core.wsgi, django.db.models, django.forms", ("django",)),
    "networkx": ("networkx", ("networkx",)),
}
SIDES = (PLAIN, CELLOPT)


def cache_folders(name: str, side: Side, scratch: Path) -> Iterator[Path]:
    for package in IMPORTS[name][1]:
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            raise BenchmarkError(f"{package} is missing; install perf/requirements.txt")
        source = Path(spec.origin).parent
        yield side.cache(scratch) / source.relative_to(source.anchor)


def time_import(name: str, group: str, effort: Effort, scratch: Path) -> Row:
    cold = group != "warm"

    def empty_cache(side: Side) -> None:
        for folder in cache_folders(name, side, scratch):
            if cold:
                shutil.rmtree(folder, ignore_errors=True)

    arguments: dict[Side, list[str | Path]] = {side: ["-c", f"import {IMPORTS[name][0]}"] for side in SIDES}
    turns = effort.processes * (1 if cold else effort.values)
    return time_processes(f"{group}/{name}", arguments, turns, scratch, empty_cache)


def startup_rows(effort: Effort, scratch: Path) -> Iterator[Row]:
    (scratch / "empty.py").touch()
    arguments: dict[Side, list[str | Path]] = {PLAIN: ["-m", "empty"], CELLOPT: ["empty.py"]}
    yield time_processes("empty/run", arguments, 4 * effort.processes * effort.values, scratch)
    for group in ("warm", "cold", "cold_on_one_core"):
        use_cores(every=group == "cold")  # the optimizer works ahead on spare ones
        for name in IMPORTS:
            yield time_import(name, group, effort, scratch)


def cached_bytes(name: str, side: Side, pattern: str, scratch: Path) -> int:
    return sum(file.stat().st_size for folder in cache_folders(name, side, scratch) for file in folder.rglob(pattern))


def print_cache_sizes(scratch: Path) -> None:
    for name in IMPORTS:
        plain = cached_bytes(name, PLAIN, "*.pyc", scratch)
        ours = cached_bytes(name, CELLOPT, "*cellopt*", scratch)
        written = cached_bytes(name, CELLOPT, "*.pyc", scratch)
        print(
            f"cached code of {name}: {plain:,} -> {ours:,} bytes, {ours / plain:.2f}x"
            f" ({written / plain:.2f}x with the plain .pyc files written beside it)"
        )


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
