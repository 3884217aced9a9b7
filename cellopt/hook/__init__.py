"""The import hook and the runner.

These modules live in the application's process, so they import only what every Python has loaded at start-up.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

SUPPORTED = sys.implementation.name == "cpython" and (3, 11) <= sys.version_info[:2] <= (3, 15)
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))
# Applications rearrange `sys.path`; the optimizer's dependency is looked for on the path that we were found on.
STARTING_PATH = tuple(sys.path)


def is_observed() -> bool:
    """Whether a debugger or a coverage tool is watching, and so needs the code as it was written."""
    if sys.version_info >= (3, 12):
        tools = sys.monitoring
        if tools.get_tool(tools.DEBUGGER_ID) is not None or tools.get_tool(tools.COVERAGE_ID) is not None:
            return True
    return sys.gettrace() is not None


def is_strict() -> bool:
    """Whether a fault of ours raises, as tests want, rather than leaving the code plain."""
    return os.environ.get("CELLOPT_STRICT") == "1"


def hide_own_frames(error: BaseException) -> "TracebackType | None":
    """Drop the hook's entries from the top of a traceback. A bare `raise` afterwards does not put them back."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__package__") == __name__:
        entry = entry.tb_next
    BaseException.with_traceback(error, entry)  # plain assignment fails on a frozen dataclass
    return entry


def warn(message: str) -> None:
    """Warn without ever failing the import, even under `-W error`."""
    import _warnings

    try:
        _warnings.warn(f"cellopt: {message}", RuntimeWarning, 2)
    except RuntimeWarning as warning:
        print(warning, file=sys.stderr)
