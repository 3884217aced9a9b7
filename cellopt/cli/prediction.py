"""What a program will gain.

Counts, priced by what a call costs on this machine, only tell which settings could pay. Each figure comes from a timed
run with those settings. A price list could not know that a guard fails, or what a new pass saves.
"""

import sys
import timeit
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import NamedTuple

from cellopt.cli import batch
from cellopt.cli.hot_sites import File, with_packages
from cellopt.cli.runs import Runs, Unpredictable
from cellopt.hook.loader import Loader, module_code
from cellopt.hook.settings import Settings
from cellopt.options import MAIN, Variant

WORTH_TIMING = 0.01  # the share of the processor time that settings must be able to save
WORTH_NAMING = 0.002  # the same for one module among them
CLEAR_GAIN = 1.05  # two timed runs of one program differ by about 3%
FAR_MORE = 10  # counted work that is priced at this many times the timed run was not done in that run
START_UP_MARGIN = 2  # a module must promise this many times what it adds to the start


class Prediction(NamedTuple):
    seconds: float  # of processor time under plain Python
    waited: float  # further seconds that passed meanwhile
    speedup: float
    speedup_with_packages: float
    packages: list[str]  # all that `--packages` must name; empty if naming more gains nothing


def predict(runs: Runs, files: list[File], settings: Settings) -> Prediction:
    """Raises `Unpredictable`."""
    plain = runs.time(None)
    to_python, to_cellopt = runs.time_starts()
    seconds = plain.seconds + to_python
    share_of_call = min(timeit.repeat("call()", "def call(): pass", number=20_000)) / 20_000 / seconds
    if share_of_call * sum(file.cost for file in files) > FAR_MORE:
        raise Unpredictable("the program did far less in its second run than in its first")

    def timed_speedup(tried: Settings) -> float:
        _fill_caches([file for file in files if file.module and tried.selects(file.module, str(file.path))], tried)
        timing = runs.time(tried.flags())
        return seconds / (timing.seconds * plain.pace / timing.pace + to_cellopt)

    at_most = share_of_call * sum(file.cost for file in files if file.is_rewritten and not file.left_out)
    is_cached = any(file.module.rpartition(".")[2] == "__main__" for file in files) or runs.target[0] == "-m"
    # A program that is in no file is optimized at every start, and what child processes do is not counted.
    if at_most >= WORTH_TIMING or not is_cached or plain.in_children >= WORTH_TIMING * seconds:
        speedup = timed_speedup(settings)
    else:
        speedup = seconds / (plain.seconds + to_cellopt)
    prediction = Prediction(seconds, max(0, plain.elapsed - plain.seconds), speedup, speedup, [])
    promises = _promising_modules(files, settings, share_of_call, seconds)
    if sum(promises.values()) * speedup >= WORTH_TIMING:
        wider = with_packages(settings, _outermost(list(promises)))
        if (with_them := timed_speedup(wider)) >= speedup * CLEAR_GAIN:
            return prediction._replace(speedup_with_packages=with_them, packages=list(wider.packages))
    return prediction


def _promising_modules(files: list[File], settings: Settings, share_of_call: float, seconds: float) -> dict[str, float]:
    """The installed modules that should repay their start-up, each with the share of the run that it may save."""
    promises = {file.path: share_of_call * sum(site.cost for site in file.sites if site.package) for file in files}
    hot = [file for file in files if promises[file.path] >= WORTH_NAMING]
    _fill_caches(hot, settings)
    start_ups = {file.path: _start_up_seconds(file, settings.options.variant) / seconds for file in hot}
    return {
        file.module: promises[file.path] - start_ups[file.path]
        for file in hot
        if promises[file.path] >= START_UP_MARGIN * start_ups[file.path]
    }


def _outermost(modules: list[str]) -> list[str]:
    """The name of a package stands for its modules too."""
    return sorted(name for name in modules if not any(name.startswith(other + ".") for other in modules))


def _start_up_seconds(file: File, variant: Variant) -> float:
    """How much longer the module takes to load from cellopt's cache than from its `.pyc`."""
    loaders = Loader(file.module, str(file.path), variant), SourceFileLoader(file.module, str(file.path))
    ours, plain = (min(timeit.repeat(partial(each.get_code, file.module), number=1, repeat=3)) for each in loaders)
    return max(0, ours - plain)


def _fill_caches(files: list[File], settings: Settings) -> None:
    work = partial(_load, variant=settings.options.variant)
    batch.for_each_file(work, [file.path for file in files], "Optimizing")


def _load(path: Path, variant: Variant) -> None:
    """As a run does, which falls back on the per-user cache where `build` would fail. An import can use it too."""
    sys.dont_write_bytecode = False
    module_code(path.stem, str(path), variant, lambda: batch.compile_file(path)[1], False, MAIN)
