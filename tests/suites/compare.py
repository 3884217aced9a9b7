"""Runs a suite plain and optimized, each in a process of its own, and compares the outcomes test by test."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from cellopt.wording import describe_rewrites

HERE = Path(__file__).resolve().parent
EXCEPTIONS = tomllib.loads((HERE / "exceptions.toml").read_text())["exception"]
DETAIL_LINES = 15  # the logs have the rest
TIMEOUT = 1200  # seconds for one process


class Suite(NamedTuple):
    name: str
    arguments: list[str]  # for `record.py`
    code: Path  # rewrites are counted in the files under this folder
    tests: str  # those that match this glob are counted apart
    options: tuple[str, ...] = ()  # for `cellopt run`


class Run(NamedTuple):
    outcomes: dict[str, list[str]]  # an id can stand for several tests, or for a test and its teardown
    details: dict[str, str]
    rewrites: dict[str, dict[str, int]] | None  # None if the process did not get to its end


def read(log):
    outcomes, details, rewrites = {}, {}, None
    for record in map(json.loads, log.read_text().splitlines() if log.exists() else ()):
        if "rewrites" in record:
            rewrites = record["rewrites"]
        else:
            outcomes.setdefault(record["test"], []).append(record["outcome"])
            details[record["test"]] = details.get(record["test"]) or record["detail"]
    return Run(outcomes, details, rewrites)


def execute(suite, log, optimized):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "CELLOPT"))}
    environment.update(CELLOPT_STRICT="1", PYTHONHASHSEED="0", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    launcher = []
    if optimized:
        options = ["--packages=*", *suite.options]
        launcher = ["-m", "cellopt", "run", *options]
        # Otherwise what `-m` itself imports, such as `functools`, would be loaded before the hook.
        environment.update(CELLOPT="1", CELLOPT_OPTIONS=" ".join(options))
    command = [sys.executable, "-X", "faulthandler", *launcher, HERE / "record.py", log, *suite.arguments]
    log.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder, log.with_suffix(".out").open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            subprocess.run(command, cwd=folder, env=environment, timeout=TIMEOUT, start_new_session=True, **streams)
        except subprocess.TimeoutExpired as error:
            print(error, file=output)
    return read(log)


def run_both(suite, logs, reuse_plain):
    plain_log = logs / f"{suite.name}.plain.jsonl"
    plain = read(plain_log)
    if not reuse_plain or plain.rewrites is None:
        plain = execute(suite, plain_log, optimized=False)
    return plain, execute(suite, logs / f"{suite.name}.cellopt.jsonl", optimized=True)


def is_excused(test):
    return any(fnmatchcase(test, glob) for exception in EXCEPTIONS for glob in exception["tests"])


def differing(plain, optimized):
    tests = plain.outcomes.keys() | optimized.outcomes.keys()
    return sorted(test for test in tests if plain.outcomes.get(test) != optimized.outcomes.get(test))


class Report:
    def __init__(self):
        self.counts = Counter()
        self.in_code, self.in_tests = {}, {}

    def add(self, suite, plain, optimized):
        for side, run in ("plain", plain), ("cellopt", optimized):
            if run.rewrites is None or not run.outcomes:
                self.counts["faults"] += 1
                print(f"FAULT {suite.name}: the {side} run did not finish, or ran no test; see {suite.name}.{side}.out")
                return
        for test in differing(plain, optimized):
            if is_excused(test):
                self.counts["excused"] += 1
                print(f"excused {test}")
            else:
                self.counts["faults"] += 1
                print(f"FAULT {test}: plain {plain.outcomes.get(test)}, cellopt {optimized.outcomes.get(test)}")
                detail = optimized.details.get(test) or plain.details.get(test, "")
                print(*detail.splitlines()[:DETAIL_LINES], sep="\n")
        outcomes = Counter(outcome for each in plain.outcomes.values() for outcome in each)
        self.counts.update(tests=outcomes.total(), passed=outcomes["passed"])
        in_code, in_tests = {}, {}
        for path, counts in optimized.rewrites.items():
            if Path(path).is_relative_to(suite.code):
                (in_tests if fnmatchcase(path, suite.tests) else in_code)[path] = counts
        self.in_code |= in_code
        self.in_tests |= in_tests
        plainly = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{suite.name}: {plainly}; rewrites: {total(in_code):,} in its code, {total(in_tests):,} in its tests")

    def finish(self):
        """The exit status. A run without rewrites proves nothing, so it fails."""
        counts = self.counts
        print(f"\nPython {sys.version.split()[0]}: {counts['tests']:,} tests, {counts['passed']:,} of which pass plain")
        print(f"In the code: {describe_rewrites(self.in_code.values())}")
        print(f"In the tests: {describe_rewrites(self.in_tests.values())}")
        print(f"{counts['excused']} excused differences, {counts['faults']} faults")
        return 1 if counts["faults"] or not total(self.in_code) else 0


def total(modules):
    return sum(sum(counts.values()) for counts in modules.values())


def argument_parser(description, names_help):
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=names_help)
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="processes at a time")
    parser.add_argument("--logs", type=Path, default=Path("build/suites"), help="folder for outcomes and output")
    parser.add_argument("--reuse-plain", action="store_true", help="take plain outcomes from an earlier run's logs")
    return parser


def compare(suites, arguments):
    """Print a report; return the exit status."""
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    logs = arguments.logs.resolve() / sys.version.split()[0]
    logs.mkdir(parents=True, exist_ok=True)
    print(f"Logs are in {logs}")
    report = Report()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        runs = pool.map(lambda suite: run_both(suite, logs, arguments.reuse_plain), suites)
        for suite, (plain, optimized) in zip(suites, runs, strict=True):
            report.add(suite, plain, optimized)
    return report.finish()
