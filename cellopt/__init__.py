"""Make closures, generator expressions and `*args` unpacking cheap."""

# Start-up imports nothing that Python has not loaded already: it costs time, and the application may own the name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

__all__ = ["install", "uninstall"]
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
