"""Packages' own suites, plain and under `cellopt run`.

python -m tests.suites.packages [NAME ...]
"""

import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tests.suites.compare import Suite, argument_parser, compare

# Their wheels have no tests. Distribution: its package.
FROM_SDIST = {"attrs": "attr", "jinja2": "jinja2", "more-itertools": "more_itertools"}
SYMPY = "assumptions combinatorics core logic multipledispatch ntheory sets simplify strategies unify".split()
NAMES = ["toolz", *FROM_SDIST, "networkx", *(f"sympy.{part}" for part in SYMPY)]
# Without pytest's rewriting of asserts, test modules are optimized too.
PYTEST = ["pytest", "-q", "--assert=plain", "--tb=short", "-p", "no:cacheprovider", "--continue-on-collection-errors"]


def folder_of(package):
    if not (spec := find_spec(package)):
        sys.exit(f"{package} is not installed; see tests/suites/requirements.txt")
    return Path(spec.origin).parent


def unpacked_sdist(distribution, folder):
    """The source of the installed release."""
    requirement = f"{distribution}=={version(distribution)}"
    target = folder / requirement.replace("==", "-")
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            download = ["download", "-q", "--no-deps", "--no-binary", distribution, "-d", scratch, requirement]
            subprocess.run([sys.executable, "-m", "pip", *download], check=True)
            (archive,) = Path(scratch).iterdir()
            shutil.unpack_archive(archive, scratch, filter="data")
            next(path for path in Path(scratch).iterdir() if path.is_dir()).rename(target)
    return target


def from_sdist(name, downloads):
    folder_of(FROM_SDIST[name])
    root = unpacked_sdist(name, downloads)
    # Two tests of attrs compare the addresses of temporaries, which only rewritten asserts keep alive.
    asserts = ["--assert=rewrite"] if name == "attrs" else []
    return Suite(name, [*PYTEST, *asserts, "-o", "pythonpath=src .", str(root / "tests")], root, "*/tests/*")


def from_wheel(name):
    package, *parts = name.split(".")
    root = folder_of(package)
    # Slow tests are left out: networkx does that itself, and sympy marks them.
    selection = ["-m", "not slow and not tooslow", "--rootdir", str(root), "--confcutdir", str(root)]
    return Suite(name, [*PYTEST, "-c", "/dev/null", *selection, str(root.joinpath(*parts))], root, "*/tests/*")


def main():
    parser = argument_parser(__doc__, f"one of {', '.join(NAMES)}, or another subpackage of networkx or sympy")
    parser.add_argument("--rewrite-signatures", action="store_true", help="to list what that option changes")
    arguments = parser.parse_args()
    downloads = arguments.logs.resolve() / "sdists"
    names = arguments.names or NAMES
    suites = [from_sdist(name, downloads) if name in FROM_SDIST else from_wheel(name) for name in names]
    if arguments.rewrite_signatures:
        # sympy counts the parameters of the wrappers in that module, and would refuse to be imported.
        options = "--rewrite-signatures", "--exclude=sympy.core.decorators"
        suites = [suite._replace(options=(*suite.options, *options)) for suite in suites]
    return compare(suites, arguments)


if __name__ == "__main__":
    sys.exit(main())
