"""What `cellopt.start` and `cellopt.pth` call. It is outside the package, so that none of it loads while off.

PYTEST_DONT_REWRITE: pytest would warn that a module of one of its plugins was imported before it.
"""

import os


def start() -> None:
    if os.environ.get("CELLOPT", "").strip().lower() not in ("", "0", "false", "no", "off", "n", "f"):
        import cellopt.hook.startup  # noqa: F401
