"""Choose an opening move in Go with pyperformance's Monte Carlo tree search.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_go"))

import run_benchmark  # noqa: E402


def work():
    run_benchmark.GAMES = 100
    run_benchmark.MOVES = 0
    return run_benchmark.versus_cpu(), run_benchmark.MOVES


if __name__ == "__main__":
    print(work())
