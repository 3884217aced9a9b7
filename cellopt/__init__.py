"""Make closures, generator expressions and `*args` unpacking cheap.

PYTEST_DONT_REWRITE: pytest would warn that this package, which holds a plugin, was imported before it.
"""

# Start-up imports nothing that Python has not loaded already: it costs time, and the application may own the name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeVar

    Function = TypeVar("Function")

__all__ = ["install", "optimize", "uninstall"]
__version__ = "0.1.0"


def install(
    *,
    include: "Iterable[str]" = (),
    exclude: "Iterable[str]" = (),
    stdlib: bool = False,
    disable: "Iterable[str]" = (),
    rewrite_signatures: bool = False,
) -> None:
    """Optimize the modules imported from now on. A second call replaces the settings of the first.

    `include` narrows and `exclude` removes, by package name or glob. `disable` names passes.
    """
    from cellopt.hook import finder
    from cellopt.hook.settings import Settings

    finder.install(Settings(include, exclude, stdlib, disable, rewrite_signatures))


def uninstall() -> None:
    """Import plain code from now on. Modules that are already loaded stay as they are."""
    from cellopt.hook import finder

    finder.uninstall()


def optimize(function: "Function") -> "Function":
    """Optimize one function or method in place, with no hook, and return it.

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
