"""Small programs, each about one corner of the language that a rewrite could get wrong."""

from pathlib import Path

import pytest

from tests.oracle import assert_same

PROGRAMS = sorted(Path(__file__).with_name("corners").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_behaves_like_plain_python(program):
    assert_same(program.read_text(), rewrite_signatures=program.stem.startswith("signatures_"))
