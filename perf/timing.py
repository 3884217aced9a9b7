"""Takes measurements. The sides take turns, because a shared machine changes speed from second to second."""

import contextlib
import math
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyperf

from perf.sides import BenchmarkError, Side, call

WORKER = Path(__file__).with_name("worker.py")
MUST_BE_REWRITTEN = "kernels/", "programs/", "reach/", "styles/"  # the others include code with nothing to rewrite

Row = dict[str, pyperf.Benchmark]  # by side; the first is the baseline


class Case(NamedTuple):
    name: str  # "group/benchmark"
    file: Path
    arguments: tuple[str, ...] = ()


class Effort(NamedTuple):
    processes: int
    values: int  # from each process
    seconds: float  # the least time that one value takes


FAST = Effort(2, 3, 0.02)
FULL = Effort(5, 6, 0.1)


def use_one_core() -> None:
    """Cores differ in speed, so all sides get the same one."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


@contextlib.contextmanager
def worker(side: Side, case: Case, scratch: Path) -> Iterator[Callable[[str], float]]:
    command = side.command(WORKER, case.file, *case.arguments)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=side.environment(scratch), stdin=pipe, stdout=pipe, bufsize=0) as process:

        def ask(request: str) -> float:
            assert process.stdin and process.stdout
            with contextlib.suppress(BrokenPipeError):  # a worker that has died gives no answer
                process.stdin.write(f"{request}\n".encode())
            if answer := process.stdout.readline():
                return float(answer)
            raise BenchmarkError(f"{case.name} stopped under {side.name}; its error is above")

        yield ask


def calibrate(ask: Callable[[str], float], seconds: float) -> int:
    loops = 1
    while (each := ask(f"seconds {loops}")) * loops < seconds / 10:
        loops *= 10
    return math.ceil(seconds / each)


def time_work(case: Case, sides: list[Side], effort: Effort, scratch: Path, memory: bool = False) -> Row:
    """The CPU time of one call of the benchmark, which must give the same result on every side."""
    built = {side: case._replace(file=side.built(case.file, scratch)) for side in sides}
    runs: dict[Side, list[pyperf.Run]] = {side: [] for side in sides}
    loops = 0
    for _ in range(effort.processes):
        with contextlib.ExitStack() as stack:
            workers = {side: stack.enter_context(worker(side, built[side], scratch)) for side in sides}
            checksums = {side: ask("checksum") for side, ask in workers.items()}
            for side in sides:
                if checksums[side] != checksums[sides[0]]:
                    raise BenchmarkError(f"{case.name} gives another result under {side.name}")
                if side.rewrites and case.name.startswith(MUST_BE_REWRITTEN) and not workers[side]("rewrites"):
                    raise BenchmarkError(
                        f"nothing was rewritten in {case.name}, or in its libraries, under {side.name}"
                    )
            loops = loops or calibrate(workers[sides[0]], effort.seconds)
            turns = [{side: workers[side](f"seconds {loops}") for side in sides} for _ in range(1 + effort.values)]
            for side in sides:
                warmup, *values = (turn[side] for turn in turns)
                metadata = {"name": case.name, "loops": loops}
                if memory:
                    metadata["peak_bytes"] = int(workers[side]("memory"))
                runs[side].append(pyperf.Run(values, [(loops, warmup)], metadata))
    return {side.name: pyperf.Benchmark(runs[side]) for side in sides}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_processes(
    name: str,
    arguments: dict[Side, list[str | Path]],
    turns: int,
    scratch: Path,
    before: Callable[[Side], None] = lambda side: None,
) -> Row:
    """The processor time of whole processes, after one turn that fills the caches."""

    def once(side: Side) -> float:
        before(side)
        start = children_seconds()
        call(side.command(*arguments[side]), scratch, side.environment(scratch))
        return children_seconds() - start

    _, *taken = [{side: once(side) for side in arguments} for _ in range(1 + turns)]
    return {
        side.name: pyperf.Benchmark([pyperf.Run([turn[side] for turn in taken], metadata={"name": name})])
        for side in arguments
    }
