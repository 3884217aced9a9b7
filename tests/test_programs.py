"""A program's declaration must be able to fail."""

import pytest

from tests.passes.checks import rows
from tests.programs import Program

FUSED = "def f(xs): return any(x for x in xs)\n"
PLAIN = "def f(xs): return (x for x in xs)\n"


@pytest.mark.parametrize(
    "source",
    rows(
        none=FUSED,
        none_for_this_version=FUSED + "# rewritten before 3.11: fuse",
        not_rewritten=PLAIN + "# rewritten from 3.11: fuse",
        by_another_pass=FUSED + "# rewritten: fuse slots",
        not_declined=FUSED + "# declined: fuse",
        never_considered=FUSED + "# declined: slots",
    ),
)
def test_a_wrong_declaration_fails(source, project):
    with pytest.raises(AssertionError):
        Program(project.write("sample.py", source)).assert_as_declared()
