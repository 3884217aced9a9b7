"""Gives our loader to the chosen modules that Python's own source loader would have had."""

import sys
from _frozen_importlib_external import SourceFileLoader
from _thread import get_ident

from cellopt.hook import PYTHON, hide_own_frames
from cellopt.hook.cache import pyc_path
from cellopt.hook.loader import Loader, outcomes
from cellopt.hook.settings import EXCLUDED
from cellopt.hook.unpatched import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    from cellopt.hook.settings import Settings

__builtins__ = BUILTINS

NUMBA_READER = "numba.core.bytecode"  # numba reads every function through this module
_searching: set[tuple[int, int, str]] = set()


class Finder:
    """Finds nothing itself: it asks the finders behind it, so editable installs and other hooks work as before."""

    is_cellopts = True

    def __init__(self) -> None:
        self.settings: list[Settings] = []  # the latest first
        self.is_verbose = False

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        try:
            spec = ask_finders_behind(self, name, path, target)
        except BaseException as error:
            hide_own_frames(error)
            raise
        if not spec:
            return None
        plain = spec.loader
        if name == NUMBA_READER:
            from cellopt.hook.numba import serve_when_loaded

            serve_when_loaded(spec)
        elif not isinstance(plain, SourceFileLoader):
            if self.is_verbose and spec.origin and spec.has_location and self.choose(name, spec.origin):
                outcomes[spec.origin] = name, "Python's source loader does not load it"
        elif settings := self.choose(name, plain.path):
            if type(plain) is not SourceFileLoader:
                from cellopt.hook.other_hooks import optimize_behind

                optimize_behind(plain, settings.options.variant)
                return spec
            spec.loader = Loader(plain.name, plain.path, settings.options.variant)
            if PYTHON < (3, 15) and spec.has_location and spec.origin == plain.path and sys.implementation.cache_tag:
                spec.cached = pyc_path(plain.path)  # or importlib works it out again, for `__cached__`
        return spec

    def choose(self, name: str, path: str) -> "Settings | None":
        """The latest settings that choose a module, unless any exclude it."""
        reason = None
        for settings in self.settings:
            if not (reason := settings.why_left_out(name, path)):
                if not any(other.excludes(name, path) for other in self.settings if other is not settings):
                    return settings
                reason = EXCLUDED
                break
        if self.is_verbose and not name.startswith("cellopt."):
            outcomes[path] = name, reason or ""
        return None


def ask_finders_behind(
    asker: object, name: str, path: "Sequence[str] | None", target: "ModuleType | None"
) -> "ModuleSpec | None":
    """What the import would find if `asker` were not on `sys.meta_path`."""
    search = get_ident(), id(asker), name
    if search in _searching:  # another delegating finder is asking in turn
        return None
    _searching.add(search)
    try:
        behind = False
        finder: Any
        for finder in sys.meta_path[:]:
            if not behind:
                behind = finder is asker
            elif find_spec := getattr(finder, "find_spec", None):
                if (spec := find_spec(name, path, target)) is not None:
                    return spec
            elif PYTHON < (3, 12) and finder.find_module(name, path):
                break  # importlib knows how to load from a finder of the old kind
        return None
    finally:
        _searching.discard(search)


def installed() -> Finder | None:
    for finder in sys.meta_path:
        if isinstance(finder, Finder):
            return finder
    return None


def install(settings: "Settings") -> None:
    """Add `settings` to those in force."""
    if not (finder := installed()):
        finder = Finder()
        # The lender of `borrowing` stays in front, to see which loader a module gets.
        sys.meta_path.insert(any(map(_is_ours, sys.meta_path[:1])), finder)
        if NUMBA_READER in sys.modules:
            from cellopt.hook.numba import serve_plain_code

            serve_plain_code(sys.modules[NUMBA_READER])
    finder.settings = [settings, *finder.settings]
    finder.is_verbose = any(each.verbose for each in finder.settings)
    if finder.is_verbose:
        from cellopt.hook import summary

        summary.print_at_exit(finder.settings)


def uninstall() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if not _is_ours(finder)]


def _is_ours(finder: object) -> bool:
    return getattr(finder, "is_cellopts", False) is True
