import pytest

LIBRARY = """\
def positive(values, floor=0):
    return all(value > floor for value in values)


def counter():
    n = 0

    def peek():
        return n

    n += 1
    return peek


def untouched(x):
    return x + 1
"""


@pytest.fixture
def cellopt(project):
    """Runs the command line in a project that has `lib.py`."""
    project.write("lib.py", LIBRARY)
    return lambda *args, **keywords: project.python("-m", "cellopt", *args, **keywords)
