"""Whole programs, each in a process of its own: one for each idiom, and one for each kind of fault that was found."""

import pytest

from tests.programs import programs


@pytest.mark.parametrize("program", programs("conformance", "faults/language"))
def test_same_as_plain_python(program, project):
    program.assert_same_in(project)
