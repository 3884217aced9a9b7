"""Each program in `conformance/` prints the same under plain Python and under cellopt, cold and cached."""

import sys
from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parent / "conformance").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_same_as_plain_python(program, project):
    needs = program.read_text().partition("\n")[0].partition("# needs: ")[2]
    if needs and sys.version_info < tuple(map(int, needs.split("."))):
        pytest.skip(f"needs Python {needs}")
    project.write(program.name, program.read_bytes())
    plain = project.python(program.name)
    assert plain[0] == 0, plain[2]
    assert project.run(program.name) == plain
    assert project.entries()
    assert project.run(program.name) == plain
