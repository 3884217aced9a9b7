"""Solve constraints with pyperformance's DeltaBlue, which prints any wrong answer.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_deltablue"))

import run_benchmark  # noqa: E402


def work():
    for _ in range(20):
        run_benchmark.delta_blue(100)
    return run_benchmark.planner.current_mark


if __name__ == "__main__":
    print(work())
