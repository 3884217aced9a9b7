"""Prints rows of measurements as ratios, and saves them as pyperf JSON."""

import itertools
import statistics
from collections.abc import Iterable
from pathlib import Path

import pyperf
from pyperf._utils import is_significant  # the t-test behind `pyperf compare_to`

from perf.timing import Row


def speedup(baseline: pyperf.Benchmark, other: pyperf.Benchmark) -> float:
    """The median ratio of values that were taken back to back."""
    return statistics.median(a / b for a, b in zip(baseline.get_values(), other.get_values(), strict=True))


def peak_bytes(benchmark: pyperf.Benchmark) -> int:
    return max(run.get_metadata().get("peak_bytes", 0) for run in benchmark.get_runs())


def print_line(label: str, cells: Iterable[str]) -> None:
    print(f"{label:40}", *(f"{cell:>12}" for cell in cells), flush=True)


def name_of(row: Row) -> str:
    return next(iter(row.values())).get_name()


def report(rows: Iterable[Row], folder: Path, as_cost: bool = False) -> None:
    """Print each row as it arrives: the first side's time, and how many times as fast (or long) the others are."""
    done: list[Row] = []
    for group, members in itertools.groupby(rows, key=lambda row: name_of(row).partition("/")[0]):
        table = []
        for row in members:
            baseline, *others = row.values()
            if not done:
                print_line("", row)
            ratios = [speedup(baseline, other) ** (-1 if as_cost else 1) for other in others]
            cells = [baseline.format_value(baseline.median())]
            for ratio, other in zip(ratios, others, strict=True):
                significant, _ = is_significant(baseline.get_values(), other.get_values())
                cells.append(f"{ratio:.2f}x{' ' if significant else '?'}")
            if peak_bytes(baseline):
                cells.append("peak bytes " + " -> ".join(f"{peak_bytes(each):,}" for each in row.values()))
            print_line(name_of(row), cells)
            table.append(ratios)
            done.append(row)
        if len(table) > 1:
            means = [f"{statistics.geometric_mean(column):.2f}x " for column in zip(*table, strict=True)]
            print_line(f"{group}: geometric mean", ["", *means])
        print()
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.json"):
        stale.unlink()
    for side in done[0]:
        pyperf.BenchmarkSuite([row[side] for row in done]).dump(str(folder / f"{side}.json"))
    meaning = "times as long" if as_cost else "times as fast"
    print(f"Ratios are {meaning} as {next(iter(done[0]))}; ? is not significant at 95%. pyperf JSON is in {folder}")
