"""Optimize and verify every function of the standard library, or of installed packages. Nothing is called.

python -X dev -m tests.suites.stdlib_functions [GLOB ...] [--package NAME ...] [--rewrite-signatures | --plain]
"""

import argparse
import marshal
import sys
import sysconfig
import tokenize
import warnings
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from cellopt.analysis.module import nested_code
from cellopt.emit.verify import faults
from cellopt.options import Options
from cellopt.pipeline import optimize
from tests.emit.mending import mended
from tests.emit.nested import nested_faults

STDLIB = Path(sysconfig.get_path("stdlib"))


def check(path, options, totals):
    """Yield the faults found in one file. Without `options`, CPython's own code is verified."""
    try:
        with tokenize.open(path) as file:
            source = file.read()
        plain = compile(source, str(path), "exec", dont_inherit=True)
    except (SyntaxError, UnicodeError):
        return  # the regression suite's samples of bad source
    totals["files"] += 1
    totals["code objects"] += sum(1 for _ in nested_code(plain))
    if options is None:
        for code in nested_code(plain):
            yield from (
                f"{code.co_qualname}, line {code.co_firstlineno}: {each}" for each in faults(mended(code), code)
            )
        return
    result = optimize(source, plain, options)
    totals["rewrites"] += sum(decision.applied for decision in result.decisions)
    for failure in result.failures:
        yield f"{failure.function}, line {failure.line}: {failure.error}"
    yield from nested_faults(marshal.loads(marshal.dumps(result.code)), plain)


def package_files(name, globs):
    """The source files of an installed package or module, found without importing it."""
    spec = find_spec(name)
    if spec and spec.submodule_search_locations:
        return {
            path for folder in spec.submodule_search_locations for glob in globs for path in Path(folder).glob(glob)
        }
    return {Path(spec.origin)} if spec and spec.origin.endswith(".py") else set()


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "globs", nargs="*", default=["**/*.py"], metavar="GLOB", help="files of the library or packages"
    )
    parser.add_argument(
        "--package", nargs="+", action="extend", default=[], metavar="NAME", help="in place of the library"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--rewrite-signatures", action="store_true")
    mode.add_argument("--plain", action="store_true", help="check that the verifier accepts what CPython compiles")
    arguments = parser.parse_args(argv)
    sources = {name: package_files(name, arguments.globs) for name in arguments.package} or {
        STDLIB: {path for glob in arguments.globs for path in STDLIB.glob(glob) if "site-packages" not in path.parts}
    }
    for name, paths in sources.items():
        if not paths:
            parser.error(f"no file of {name} matches {' '.join(arguments.globs)}")
    options = None if arguments.plain else Options(rewrite_signatures=arguments.rewrite_signatures)
    totals, found = Counter(), 0
    with warnings.catch_warnings():
        for category in SyntaxWarning, DeprecationWarning:  # about the sources
            warnings.simplefilter("ignore", category)
        for path in sorted(set().union(*sources.values())):
            for fault in check(path, options, totals):
                found += 1
                print(f"{path}: {fault}", flush=True)
    counts = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
    print(f"Python {sys.version.split()[0]}: {counts}, {found} faults")
    return 1 if found or not totals["code objects" if arguments.plain else "rewrites"] else 0


if __name__ == "__main__":
    sys.exit(main())
