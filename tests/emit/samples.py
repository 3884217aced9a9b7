"""Real code, as CPython compiles it."""

import sysconfig
from functools import cache
from pathlib import Path

from cellopt.analysis.module import nested_code

STDLIB = Path(sysconfig.get_path("stdlib"))
FILES = [
    "argparse.py",
    "asyncio/base_events.py",
    "asyncio/taskgroups.py",
    "contextlib.py",
    "dataclasses.py",
    "enum.py",
    "html/entities.py",
    "re/_parser.py",
    "traceback.py",
    "typing.py",
]


@cache
def library_code(name):
    return list(nested_code(compile((STDLIB / name).read_bytes(), name, "exec", dont_inherit=True)))


def function(source, **namespace):
    """The function `f` that `source` defines."""
    exec(source, namespace)
    return namespace["f"]
