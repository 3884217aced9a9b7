"""Optimize, link and load every function of the standard library. Nothing is called.

python -X dev -m tests.suites.stdlib_functions [GLOB ...]
"""

import argparse
import dis
import marshal
import sys
import sysconfig
import tokenize
import traceback
import warnings
from collections import Counter
from pathlib import Path
from types import CellType, CodeType, FunctionType

from bytecode import Bytecode

from cellopt.options import Options
from cellopt.pipeline import optimize
from cellopt.runtime.link import link

STDLIB = Path(sysconfig.get_path("stdlib"))


def code_objects(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from code_objects(constant)


def load(code):
    """Make a function of `code`, and check what the interpreter would take on trust when running it."""
    FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars))
    assert len(list(code.co_positions())) == len(code.co_code) // 2, "an instruction has no entry in the line table"
    listing = dis.Bytecode(code)
    instructions = list(listing)  # raises for a constant, name or variable that is out of range
    targets = {each.argval for each in instructions if each.opcode in dis.hasjrel}
    targets |= {handler.target for handler in listing.exception_entries}
    assert targets <= {each.offset for each in instructions}, "a jump lands between instructions"
    needed = Bytecode.from_code(code).compute_stacksize()
    assert needed <= code.co_stacksize, f"the stack needs {needed} slots and has {code.co_stacksize}"


def check(path, options, totals):
    """Yield the faults found in one file."""
    try:
        with tokenize.open(path) as file:
            source = file.read()
        plain = compile(source, str(path), "exec", dont_inherit=True)
    except (SyntaxError, UnicodeError):
        return  # the regression suite's samples of bad source
    result = optimize(source, plain, options)
    for failure in result.failures:
        yield f"{path}:{failure.line}: {failure.function}: {failure.error}"
    linked = link(marshal.loads(marshal.dumps(result.blueprint)))
    untouched = {(code.co_qualname, code.co_firstlineno, code.co_code) for code in code_objects(plain)}
    for code in code_objects(linked):
        if (code.co_qualname, code.co_firstlineno, code.co_code) not in untouched:
            totals["new code objects"] += 1
            try:
                load(code)
            except Exception:
                yield f"{path}:{code.co_firstlineno}: {code.co_qualname}: {traceback.format_exc()}"
    totals["files"] += 1
    totals["code objects"] += sum(1 for _ in code_objects(plain))
    totals["rewrites"] += sum(decision.applied for decision in result.decisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("globs", nargs="*", default=["**/*.py"], metavar="GLOB", help=f"files under {STDLIB}")
    parser.add_argument("--rewrite-signatures", action="store_true")
    arguments = parser.parse_args()
    paths = {path for glob in arguments.globs for path in STDLIB.glob(glob) if "site-packages" not in path.parts}
    if not paths:
        parser.error(f"no file under {STDLIB} matches {' '.join(arguments.globs)}")
    for category in SyntaxWarning, DeprecationWarning:  # about the sources
        warnings.simplefilter("ignore", category)
    options = Options(rewrite_signatures=arguments.rewrite_signatures)
    totals, faults = Counter(), 0
    for path in sorted(paths):
        for fault in check(path, options, totals):
            faults += 1
            print(fault, flush=True)
    counts = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
    print(f"Python {sys.version.split()[0]}: {counts}, {faults} faults")
    return 1 if faults or not totals["rewrites"] else 0


if __name__ == "__main__":
    sys.exit(main())
