"""The import hook and the runner.

These modules live in the application's process, so they import only what every Python has loaded at start-up.
Each of them costs every start about 1%, so what few starts need is imported late.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

VERSION = "0.1.0"  # here, and not in the package root, which imports from this package
PYTHON = sys.version_info[:2]  # read once, because tests patch it
SUPPORTED = sys.implementation.name == "cpython" and (3, 11) <= PYTHON <= (3, 15)
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))
# Applications rearrange `sys.path`; the optimizer's libraries are also looked for on the path that we were found on.
STARTING_PATH = tuple(folder for folder in sys.path if isinstance(folder, str))
ON, OFF = ("1", "true", "yes", "on", "y", "t"), ("0", "false", "no", "off", "n", "f")

# Debuggers that start to trace only after the imports: `python -m pdb`, `pytest --pdb`.
waiting_debuggers: list[str] = []
_monitoring = getattr(sys, "monitoring", None)
_environment = os.environ


def switch(variable: str) -> bool | None:
    """Whether an environment variable says on or off. None if it says neither."""
    value = _environment.get(variable, "").strip().lower()
    return value in ON if value in ON + OFF else None


def is_switched_off() -> bool:
    return switch("CELLOPT") is False


def is_observed() -> bool:
    """Whether a debugger or a coverage tool is watching, and so needs the code as it was written."""
    if tools := _monitoring:
        if tools.get_tool(tools.DEBUGGER_ID) is not None or tools.get_tool(tools.COVERAGE_ID) is not None:
            return True
    return sys.gettrace() is not None or waiting_debuggers != []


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
