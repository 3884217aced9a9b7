"""Solve a Markov decision process with pyperformance's own code.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_mdp"))

import run_benchmark  # noqa: E402


def work():
    return run_benchmark.Battle().evaluate(0.9)


if __name__ == "__main__":
    print(work())
