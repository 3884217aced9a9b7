"""Draws saved results as a bar chart."""

from pathlib import Path

import matplotlib
import pyperf
from matplotlib.figure import Figure

from perf.report import speedup
from perf.sides import BenchmarkError


def draw(folder: Path, svg: Path) -> None:
    suites = {file.stem: pyperf.BenchmarkSuite.load(str(file)) for file in sorted(folder.glob("*.json"))}
    if "plain" not in suites:
        raise BenchmarkError(f"{folder} has no plain.json; run `python -m perf speed` first")
    plain = suites.pop("plain")
    names = plain.get_benchmark_names()
    figure = Figure(figsize=(8, 1.2 + len(names) * (0.12 + 0.14 * len(suites))), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(suites)
    for index, (side, suite) in enumerate(suites.items()):
        ratios = [speedup(plain.get_benchmark(name), suite.get_benchmark(name)) for name in names]
        positions = [row - 0.4 + (index + 0.5) * height for row in range(len(names))]
        axes.bar_label(axes.barh(positions, ratios, height, label=side), fmt="%.2f", padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.margins(x=0.1)
    axes.set_xlabel("times as fast as plain CPython")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=min(len(suites), 5), frameon=False)
    # The same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "cellopt"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
