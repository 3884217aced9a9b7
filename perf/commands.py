"""The experiments. Each function in COMMANDS is a sub-command, and its docstring is the help."""

import re
from argparse import Namespace
from pathlib import Path

from cellopt.options import PASSES
from perf.predictions import print_predictions
from perf.report import report
from perf.scaling import print_scaling
from perf.sides import CELLOPT, PEERS, PLAIN, SIGNATURES, WAYS_IN, BenchmarkError, Side, run_with
from perf.startup import print_cache_sizes, startup_rows, time_script, time_ways_in
from perf.timing import Case, time_work

ROOT = Path(__file__).resolve().parent
SIZES = (1, 4, 10, 100, 1_000, 100_000, 1_000_000)


def benchmarks() -> list[Case]:
    return [Case(f"{file.parent.name}/{file.stem}", file) for file in sorted(ROOT.glob("benchmarks/*/*.py"))]


def select(cases: list[Case], names: list[str]) -> list[Case]:
    """The cases that have one of `names` as their group, their own name or both; all of them for no names."""
    known = {case: {case.name, *case.name.split("/")} for case in cases}
    for name in names:
        if not any(name in aliases for aliases in known.values()):
            raise BenchmarkError(f"no benchmark or group is named {name!r}")
    return [case for case in cases if not names or known[case].intersection(names)]


def compare(options: Namespace, sides: list[Side], cases: list[Case], memory: bool = False) -> None:
    rows = (time_work(case, sides, options.effort, options.scratch, memory) for case in cases)
    report(rows, options.out / options.command)


def kernels_or_named(options: Namespace) -> list[Case]:
    return select(benchmarks(), options.names or ["kernels"])


def functions_in(file: Path) -> list[str]:
    return re.findall(r"^def (\w+)\(values", file.read_text(), re.MULTILINE)


def speed(options: Namespace) -> None:
    """Plain Python against cellopt, on every folder of perf/benchmarks."""
    compare(options, [PLAIN, CELLOPT], select(benchmarks(), options.names))


def passes(options: Namespace) -> None:
    """The speed that is left when one pass is disabled, on the kernels."""
    without = [run_with(f"no-{name}", "--disable", name) for name in PASSES if name not in ("toplevel", "signatures")]
    compare(options, [PLAIN, CELLOPT, *without], kernels_or_named(options))


def signatures(options: Namespace) -> None:
    """With and without --rewrite-signatures, on the kernels."""
    compare(options, [PLAIN, CELLOPT, SIGNATURES], kernels_or_named(options))


def peers(options: Namespace) -> None:
    """opast, Cython, mypyc and Nuitka on the unchanged kernels; needs perf/requirements-peers.txt."""
    compare(options, [PLAIN, CELLOPT, *PEERS], kernels_or_named(options))


def ways_in(options: Namespace) -> None:
    """install(), run, CELLOPT=1 and @cellopt.optimize: speed on the kernels, and the time to start."""
    compare(options, [PLAIN, *WAYS_IN], kernels_or_named(options))
    report([time_ways_in(options.effort, options.scratch)], options.out / "ways-in-start", as_cost=True)


def consumers(options: Namespace) -> None:
    """Time and peak memory of each consumer, on 1 to 1,000,000 items."""
    file = ROOT / "cases" / "consumers.py"
    cases = [
        Case(f"{function.removeprefix('use_')}/{size}", file, (function, str(size)))
        for function in functions_in(file)
        for size in SIZES
    ]
    compare(options, [PLAIN, CELLOPT], select(cases, options.names), memory=True)


def errors(options: Namespace) -> None:
    """An error that passes through inlined code."""
    file = ROOT / "cases" / "errors.py"
    cases = [Case(f"errors/{function}", file, (function,)) for function in functions_in(file)]
    compare(options, [PLAIN, CELLOPT], select(cases, options.names))


def predictions(options: Namespace) -> None:
    """What `cellopt profile` predicts for each benchmark as a whole program, and what is then measured."""
    print_predictions(select(benchmarks(), options.names), options.effort, options.scratch)


def scripts(options: Namespace) -> None:
    """Scripts that work at the top level, and everyday programs, each timed as a whole process."""
    files = [*sorted(ROOT.glob("scripts/*.py")), *sorted(ROOT.glob("everyday/*.py"))]
    cases = [Case(f"{file.parent.name}/{file.stem}", file) for file in files]
    rows = (time_script(case, options.effort, options.scratch) for case in select(cases, options.names))
    report(rows, options.out / options.command)


def startup(options: Namespace) -> None:
    """A script that imports four libraries, with and without caches; an empty one; the size of the cached code."""
    report(startup_rows(options.effort, options.scratch), options.out / options.command, as_cost=True)
    print_cache_sizes(options.scratch)


def scaling(options: Namespace) -> None:
    """The optimizer's time and memory on long functions, deep nesting and helpers that call each other twice."""
    print_scaling(options.effort.processes)


SELECTIVE = (speed, scripts, passes, signatures, peers, ways_in, consumers, errors, predictions)
COMMANDS = (*SELECTIVE, startup, scaling)
