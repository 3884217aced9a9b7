"""What the ways in share: whether cellopt may be switched on at all, and with which settings."""

import sys

from cellopt.hook import PYTHON, SUPPORTED, finder, is_switched_off, places, project, targets, waiting_debuggers, warn
from cellopt.hook.settings import Settings
from cellopt.hook.unpatched import BUILTINS
from cellopt.runtime import switch_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS


def prepare() -> bool:
    """Get the process ready for optimized code. False if code has to stay plain."""
    if is_switched_off():
        return False
    if not SUPPORTED:
        warn("needs CPython 3.11 to 3.15, so code stays plain on {} {}.{}".format(sys.implementation.name, *PYTHON))
        return False
    if targets.is_debugger(targets.of_this_process()):
        waiting_debuggers.append("pdb")
    switch_on()
    return True


def settings_or_warning(given: "dict[str, Any]") -> Settings | None:
    """`given` over the project's table. A mistake in the table must not stop a program that plain Python would run."""
    try:
        return project.settings_of_process(given)
    except ValueError as error:
        warn(f"{error}; code stays plain")
        return None


def summarize_if_asked(settings: Settings) -> None:
    """For the ways in that install no finder."""
    if settings.verbose and not finder.installed():
        from cellopt.hook import summary

        summary.print_at_exit([settings])


def installed_package(namespace: "dict[str, Any]") -> str | None:
    """The top package of the module with these globals, if that is an installed one."""
    name = getattr(namespace.get("__spec__"), "name", None) or namespace.get("__name__", "")
    # These speak for the user, as does the standard library in `Pool(initializer=cellopt.install)`.
    if name in ("sitecustomize", "usercustomize"):
        return None
    is_installed = places.library_root(namespace.get("__file__") or "") not in (None, places.STDLIB)
    return name.partition(".")[0] if is_installed else None


def install_for(caller: "dict[str, Any]", given: "dict[str, Any]") -> None:
    """`cellopt.install(**given)`, called by the module whose globals are `caller`."""
    explicit = Settings(**given)  # a wrong argument raises, even where cellopt is switched off
    if not prepare():
        return
    if package := installed_package(caller):
        explicit.own_code = False
        explicit.add_default_packages([package])
        finder.install(explicit)
    elif settings := settings_or_warning({name: getattr(explicit, name) for name in given}):
        finder.install(settings)
