"""The command line, one command a file."""

import os
import sys

from cellopt.hook import STARTING_PATH, finder, places

# Where the user's modules are looked for, as under `python -m`. Python put our script's folder first, or this one.
SEARCH_PATH = ["", *STARTING_PATH[not sys.flags.safe_path :]]


class Mistake(Exception):
    """Something the user has to put right. The message is one line that names it."""


def stand_apart() -> None:
    """Keep this process plain, and have its imports prefer our libraries to a project's `bytecode.py` or `json.py`."""
    finder.uninstall()
    os.environ.pop("CELLOPT", None)
    here = places.working_folder() or os.sep
    own = ["", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    project = {os.path.normpath(os.path.join(here, folder)) for folder in own}
    sys.path.sort(key=lambda folder: os.path.normpath(os.path.join(here, folder)) in project)
