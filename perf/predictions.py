"""Sets what `cellopt profile` predicts for each benchmark beside what whole processes then measure."""

import json
import math
import shutil
import subprocess
from pathlib import Path

from perf.report import print_line, speedup
from perf.sides import PLAIN, BenchmarkError, Side
from perf.timing import FAST, Case, Effort, time_processes, time_work

RUN = "-m", "cellopt", "run"
WORK_IN_VALUES = 10  # a program works for as long as this many values take


def is_close(predicted: float, measured: float) -> bool:
    return abs(predicted - measured) <= max(0.1, abs(measured - 1) / 4)


def program_for(case: Case, seconds: float, scratch: Path) -> Path:
    """A script that imports the benchmark, and repeats its work for about this long."""
    each = time_work(case, [PLAIN], FAST._replace(processes=1, values=1), scratch)[PLAIN.name].median()
    script = scratch / "programs" / case.name / "main.py"
    script.parent.mkdir(parents=True)
    shutil.copy(case.file, script.with_name("benchmark.py"))
    script.write_text(f"from benchmark import work\nfor _ in range({math.ceil(seconds / each)}):\n    work()\n")
    return script


def print_predictions(cases: list[Case], effort: Effort, scratch: Path) -> None:
    print_line("", ["predicted", "measured", "and packages", "measured", "modules"])
    misses = [case.name for case in cases if not _print_row(case, effort, scratch)]
    print(f"{len(cases) - len(misses)} of {len(cases)} are within 0.1 or a quarter of the gain. ! marks a miss,")
    print("or packages that measure slower than the default.")


def _print_row(case: Case, effort: Effort, scratch: Path) -> bool:
    """Whether the predictions hold."""
    script = program_for(case, WORK_IN_VALUES * effort.seconds, scratch)
    command = PLAIN.command("-m", "cellopt", "profile", "--json", script)
    done = subprocess.run(command, env=PLAIN.environment(scratch), input="", capture_output=True, text=True)
    if done.returncode or (report := json.loads(done.stdout))["speedup"] is None:
        raise BenchmarkError(f"{case.name} has no prediction:\n{done.stderr}")
    shared_cache = (("PYTHONPYCACHEPREFIX", str(PLAIN.cache(scratch))),)
    predictions = {Side("default", RUN, shared_cache): report["speedup"]}
    if packages := [f"--packages={name}" for name in report["packages"]]:
        predictions[Side("packages", (*RUN, *packages), shared_cache)] = report["speedup_with_packages"]
    turns = effort.processes * effort.values
    row = time_processes(case.name, {side: [script] for side in (PLAIN, *predictions)}, turns, scratch)
    cells, holds = [], True
    for side, predicted in predictions.items():
        measured = speedup(row[PLAIN.name], row[side.name])
        is_right = is_close(predicted, measured) and speedup(row["default"], row[side.name]) >= 1
        cells += [f"{predicted:.2f}x", f"{measured:.2f}x{' ' if is_right else '!'}"]
        holds &= is_right
    print_line(case.name, [*cells, str(len(packages) or "")])
    return holds
