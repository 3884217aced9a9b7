"""Solve a Hexiom board with pyperformance's solver, which checks its own answer.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_hexiom"))

import run_benchmark  # noqa: E402


def work():
    run_benchmark.main(10, 25)
    return "solved"


if __name__ == "__main__":
    print(work())
