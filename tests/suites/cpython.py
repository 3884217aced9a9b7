"""CPython's regression suite, plain and under `cellopt run --stdlib`.

python -m tests.suites.cpython [NAME ...]
"""

import sys
import sysconfig
from pathlib import Path

from tests.suites.compare import HERE, Suite, argument_parser, compare

STDLIB = Path(sysconfig.get_path("stdlib"))


def listed():
    lines = (HERE / "cpython_modules.txt").read_text().splitlines()
    return [name for line in lines for name in line.partition("#")[0].split()]


def exists(name):
    path = STDLIB.joinpath("test", *name.split("."))
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


def main():
    parser = argument_parser(__doc__, "a module such as test_enum; by default those in cpython_modules.txt")
    arguments = parser.parse_args()
    if not exists("test_grammar"):
        parser.error(f"{STDLIB} has no regression suite; use a Python built from source, as pyenv's are")
    if unknown := [name for name in arguments.names if not exists(name)]:
        parser.error(f"this Python's regression suite has no {', '.join(unknown)}")
    names = arguments.names or filter(exists, listed())
    suites = [Suite(name, ["unittest", f"test.{name}"], STDLIB, "*/test/*", ("--stdlib",)) for name in names]
    return compare(suites, arguments)


if __name__ == "__main__":
    sys.exit(main())
