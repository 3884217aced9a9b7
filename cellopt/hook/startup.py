"""Imported by `cellopt.pth` when `CELLOPT=1`."""

import sys

from cellopt.hook import finder, warn
from cellopt.hook.settings import from_environment


def _start() -> None:
    try:
        settings = from_environment()
    except ValueError as error:
        warn(f"CELLOPT_OPTIONS: {error}; code stays plain")
        return
    finder.install(settings)
    if any(word.startswith(("from multiprocessing.", "import sys; from multiprocessing.")) for word in sys.orig_argv):
        from cellopt.hook.runner import optimize_run_path

        optimize_run_path(settings)


_start()
