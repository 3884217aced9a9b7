"""What each pass makes of one small function. `pytest tests/passes/test_snapshots.py --update-snapshots` rewrites them.

A snapshot's first line names the passes that are on, so that a change to another pass does not show in it.
"""

from pathlib import Path

import pytest

from cellopt.analysis.module import Module
from cellopt.ir.readable import readable
from cellopt.options import PASSES, Options
from cellopt.pipeline import optimize
from cellopt.signatures.stage import resign
from tests.oracle import compile_plain
from tests.passes.checks import applied

SEPARATOR = "\n# becomes\n"


def rewritten(source, name):
    passes = source.partition("\n")[0].removeprefix("# passes:").split()
    plain, options = compile_plain(source), Options(frozenset(PASSES) - {*passes}, "signatures" in passes)
    result = optimize(source, plain, options, keep_trees=True)
    assert applied(result, name), result
    if name == "toplevel":
        return readable(result.changes[0].tree, result.changes[0].statement.scope) + "\n"
    module = Module(source, plain)
    [function] = (resign(module, -1)[0] if options.rewrite_signatures else module).functions
    return readable(result.changes[0].tree if result.changes else function.node, function.scope) + "\n"


@pytest.mark.parametrize("name", PASSES)
def test_output_is_as_recorded(name, pytestconfig):
    path = Path(__file__).with_name("snapshots") / f"{name}.txt"
    source, _, recorded = path.read_text().partition(SEPARATOR)
    found = rewritten(source, name)
    if pytestconfig.getoption("update_snapshots"):
        path.write_text(source + SEPARATOR + found)
    else:
        assert found == recorded, "if that is meant, run with --update-snapshots"
