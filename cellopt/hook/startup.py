"""Imported by the start-up files, `cellopt.pth` and `cellopt.start`, when `CELLOPT` is set."""

import os
import sys

from cellopt.hook import activation, finder, switch, warn
from cellopt.hook.settings import given_in_environment


def _start() -> None:
    try:
        if switch("CELLOPT") is None:
            raise ValueError(
                f"CELLOPT must be 1 or 0 (or true, false, on, off, yes, no), not {os.environ['CELLOPT']!r}"
            )
        given = given_in_environment()
    except ValueError as error:
        warn(f"{error}; code stays plain")
        return
    if not activation.prepare() or not (settings := activation.settings_or_warning(given)):
        return
    finder.install(settings)
    if any(word.startswith(("from multiprocessing.", "import sys; from multiprocessing.")) for word in sys.orig_argv):
        from cellopt.hook.runner import optimize_run_path

        optimize_run_path()


_start()
