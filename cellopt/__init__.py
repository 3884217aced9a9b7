"""Make closures, generator expressions and `*args` unpacking cheap.

PYTEST_DONT_REWRITE: pytest would warn that this package, which holds a plugin, was imported before it.
"""

import sys

from cellopt.hook import VERSION as __version__

# Start-up imports nothing that Python has not loaded already: it costs time, and the application may own the name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeVar

    Decorated = TypeVar("Decorated")

__all__ = ["__version__", "install", "optimize", "uninstall"]


def install(
    *,
    packages: "Iterable[str] | None" = None,
    include: "Iterable[str] | None" = None,
    exclude: "Iterable[str] | None" = None,
    stdlib: bool | None = None,
    disable: "Iterable[str] | None" = None,
    rewrite_signatures: bool | None = None,
    verbose: bool | None = None,
) -> None:
    """Optimize the modules imported from now on: by default, those that are not installed packages.

    `packages` adds installed ones, `include` narrows and `exclude` removes, by name or glob. `disable` names passes.
    What is not given comes from `[tool.cellopt]` in `pyproject.toml`. Calls add up.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    from cellopt.hook import activation

    activation.install_for(sys._getframe(1).f_globals, given)


def uninstall() -> None:
    """Import plain code from now on. Modules that are already loaded stay as they are."""
    from cellopt.hook import finder

    finder.uninstall()


def optimize(function: "Decorated") -> "Decorated":
    """Optimize one function, or the methods of one class, in place and with no hook, and return it.

    It is left as it is, with a warning, if its source is missing or no longer matches its code.
    """
    from cellopt.integrations.decorator import optimize_in_place

    optimize_in_place(function)
    return function


def load_ipython_extension(shell: "Any") -> None:
    """`%load_ext cellopt`: optimize the functions that cells define from now on."""
    from cellopt.integrations import ipython

    ipython.load(shell)


def unload_ipython_extension(shell: "Any") -> None:
    from cellopt.integrations import ipython

    ipython.unload(shell)
