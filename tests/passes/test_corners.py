"""Small programs, each about one corner of the language that a rewrite could get wrong."""

import pytest

from tests.oracle import assert_same
from tests.programs import programs


@pytest.mark.parametrize("program", programs("passes/corners"))
def test_behaves_like_plain_python(program):
    assert_same(program.source, rewrite_signatures=program.rewrite_signatures)
    program.assert_as_declared()
