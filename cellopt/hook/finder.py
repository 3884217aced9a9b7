"""Gives our loader to the modules that Python's own source loader would have had."""

import sys
from _frozen_importlib_external import SourceFileLoader
from _thread import get_ident

from cellopt.hook import SUPPORTED, hide_own_frames, warn
from cellopt.hook.cache import pyc_path
from cellopt.hook.loader import Loader
from cellopt.hook.unpatched import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    from cellopt.hook.settings import Settings

__builtins__ = BUILTINS

NUMBA_READER = "numba.core.bytecode"


class Finder:
    """Finds nothing itself: it asks the finders behind it, so editable installs and other hooks work as before."""

    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self._searching: set[tuple[int, str]] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        search = get_ident(), name
        if search in self._searching:  # another delegating finder is asking us in turn
            return None
        self._searching.add(search)
        try:
            spec = self._ask_others(name, path, target)
        except BaseException as error:
            hide_own_frames(error)
            raise
        finally:
            self._searching.discard(search)
        if not spec or type(plain := spec.loader) is not SourceFileLoader:
            return spec
        if name == NUMBA_READER:
            from cellopt.integrations.numba import ReaderLoader

            spec.loader = ReaderLoader(plain.name, plain.path)
        elif self.settings.selects(name, plain.path):
            spec.loader = Loader(plain.name, plain.path, self.settings.options.variant)
            if sys.version_info < (3, 15) and spec.has_location and spec.origin == plain.path:
                spec.cached = pyc_path(plain.path)  # or importlib works it out again, for `__cached__`
        return spec

    def _ask_others(self, name: str, path: "Sequence[str] | None", target: "ModuleType | None") -> "ModuleSpec | None":
        behind = False
        finder: Any
        for finder in sys.meta_path[:]:
            if not behind:
                behind = finder is self
            elif find_spec := getattr(finder, "find_spec", None):
                if (spec := find_spec(name, path, target)) is not None:
                    return spec
            elif sys.version_info < (3, 12) and finder.find_module(name, path):
                break  # importlib knows how to load from a finder of the old kind
        return None


def installed() -> Finder | None:
    for finder in sys.meta_path:
        if isinstance(finder, Finder):
            return finder
    return None


def install(settings: "Settings") -> None:
    if not SUPPORTED:
        version = "{}.{}".format(*sys.version_info)
        warn(f"needs CPython 3.11 to 3.15, so code stays plain on {sys.implementation.name} {version}")
    elif finder := installed():
        finder.settings = settings
    else:
        sys.meta_path.insert(0, Finder(settings))
        if NUMBA_READER in sys.modules:
            from cellopt.integrations.numba import serve_plain_code

            serve_plain_code(sys.modules[NUMBA_READER])


def uninstall() -> None:
    if finder := installed():
        sys.meta_path.remove(finder)
