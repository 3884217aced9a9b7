"""Compare the code that two commits make of real functions, to show that a refactoring changes none of it.

python -m tests.suites.bytecode_diff HEAD          # HEAD against the working tree
python -m tests.suites.bytecode_diff A B --packages sympy django
"""

import argparse
import hashlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import tokenize
import warnings
from pathlib import Path
from types import CodeType

ROOT = Path(__file__).resolve().parents[2]
FIELDS = "code names varnames cellvars freevars linetable exceptiontable stacksize flags qualname firstlineno".split()


def describe(value):
    if isinstance(value, CodeType):
        return [getattr(value, f"co_{field}") for field in FIELDS], [describe(each) for each in value.co_consts]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def source_files(packages):
    for package in packages:
        [folder] = importlib.util.find_spec(package).submodule_search_locations
        yield from sorted(path for path in Path(folder).rglob("*.py") if "tests" not in path.parts)


def digests(packages):
    """A digest of each rewritten function, by whichever cellopt this process imports."""
    from cellopt.options import Options
    from cellopt.pipeline import optimize

    warnings.simplefilter("ignore")
    found = {}
    for path in source_files(packages):
        with tokenize.open(path) as file:
            source = file.read()
        for change in optimize(source, compile(source, str(path), "exec", dont_inherit=True), Options()).changes:
            place = f"{path}:{change.code.co_firstlineno}: {change.function}"
            found[place] = hashlib.sha256(repr(describe(change.code)).encode()).hexdigest()
    return found


def digests_at(commit, packages):
    """`commit` is None for the working tree."""
    with tempfile.TemporaryDirectory() as folder:
        if commit:
            archive = subprocess.run(["git", "archive", commit, "cellopt"], cwd=ROOT, check=True, capture_output=True)
            subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        environment = {**os.environ, "PYTHONPATH": folder if commit else str(ROOT)}
        command = [sys.executable, "-P", __file__, "--digests", "--packages", *packages]
        return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("before", nargs="?", default="HEAD", help="a commit (default: HEAD)")
    parser.add_argument("after", nargs="?", help="another commit (default: the working tree)")
    parser.add_argument("--packages", nargs="+", default=["sympy", "networkx"], help="installed packages to optimize")
    parser.add_argument("--digests", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.digests:
        return print(json.dumps(digests(arguments.packages)))
    before, after = (digests_at(commit, arguments.packages) for commit in (arguments.before, arguments.after))
    differing = sorted(place for place in before.keys() | after.keys() if before.get(place) != after.get(place))
    for place in differing:
        print(place, "is now plain" if place not in after else "differs" if place in before else "is now rewritten")
    print(f"{len(differing):,} of {len(before.keys() | after.keys()):,} rewritten functions differ")
    return 1 if differing or not before else 0


if __name__ == "__main__":
    sys.exit(main())
