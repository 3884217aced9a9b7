"""One program for each kind of fault that a real library has shown."""

import pytest

from tests.libraries.harness import needs
from tests.programs import programs

pytestmark = needs("cloudpickle", "dask", "dill", "formulaic", "patsy", "sentry_sdk", "statsmodels", "typeguard")


@pytest.mark.parametrize("program", programs("faults/libraries"))
def test_same_as_plain_python(program, project):
    program.assert_same_in(project)
