"""Set up and solve pyperformance's Meteor puzzle, which checks its own answer.
Needs: pyperformance==1.14.0
"""

import importlib.util
import sys
from pathlib import Path

PACKAGE = Path(importlib.util.find_spec("pyperformance").origin).parent
sys.path.insert(0, str(PACKAGE / "data-files" / "benchmarks" / "bm_meteor_contest"))

import run_benchmark  # noqa: E402


def work():
    board, cti, pieces = run_benchmark.get_puzzle(run_benchmark.WIDTH, run_benchmark.HEIGHT)
    footprints, neighbours = run_benchmark.get_footprints(board, cti, pieces), run_benchmark.get_senh(board, cti)
    run_benchmark.bench_meteor_contest(1, board, pieces, run_benchmark.SOLVE_ARG, footprints, neighbours)
    return "solved"


if __name__ == "__main__":
    print(work())
