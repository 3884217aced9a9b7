"""Lets cellopt import libraries in the application's process without the application meeting them.

A module that is loaded only for cellopt is *borrowed*. It is in `sys.modules` only while cellopt works, and is *parked*
in between, so the application's `import token` still searches the application's path. If that finds the same file, the
parked module is handed over, because two copies of `enum` or `re` would not recognise each other's classes.
"""

import sys
from _frozen_importlib import BuiltinImporter, FrozenImporter, ModuleSpec
from _frozen_importlib_external import PathFinder, SourceFileLoader
from _thread import _count as other_threads
from _thread import get_ident

from cellopt.hook import vetting
from cellopt.hook.finder import ask_finders_behind
from cellopt.hook.isolation import Unavailable
from cellopt.hook.loader import Loader
from cellopt.hook.unpatched import BUILTINS
from cellopt.quiet import Silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, FrameType, ModuleType
    from typing import Any, TypeVar

    Result = TypeVar("Result")

__builtins__ = BUILTINS

_borrowed: dict[str, ModuleSpec] = {}
_parked: "dict[str, ModuleType]" = {}
_imports: dict[str, list[str]] = {}  # for each borrowed module, the borrowed ones that its top level imported
_loading: list[str] = []
_wanted: list[str] = []  # borrowed modules that another thread has taken straight from `sys.modules`
_borrower: int | None = None  # the thread in which cellopt is working


def call(work: "Callable[[], Result]") -> "Result":
    """Call `work`, borrowing what it imports. Only for use inside `isolation.exclusively`."""
    global _borrower
    vetting.check_for_mocks()
    if sys.meta_path[:1] != [Lender]:
        sys.meta_path[:] = [Lender, *(finder for finder in sys.meta_path if finder is not Lender)]
    try:
        _borrower = get_ident()
        with Silence():
            return work()
    finally:
        _borrower = None
        _park()


def _park() -> None:
    while _wanted:
        if _give_up(name := _wanted.pop()):
            _wanted.extend(_imports.get(name, ()))
            if name in _parked:
                sys.modules.setdefault(name, _parked.pop(name))
    for name, spec in list(_borrowed.items()):
        if getattr(sys.modules.get(name), "__spec__", None) is spec:
            _parked[name] = sys.modules.pop(name)


def _give_up(name: str) -> bool:
    """Make a module the application's. False if it was already."""
    if spec := _borrowed.pop(name, None):
        spec.__class__ = ModuleSpec
        spec._initializing = False  # type: ignore[attr-defined]
    return spec is not None


def _note_import(name: str) -> None:
    if get_ident() != _borrower:
        _wanted.append(name)
    elif _loading:
        _imports.setdefault(_loading[-1], []).append(name)


class Lender:
    """The first finder on `sys.meta_path`, once something has been borrowed."""

    is_cellopts = True

    @staticmethod
    def find_spec(name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None) -> "Any":
        if get_ident() == _borrower and _is_called_by_cellopt(sys._getframe(1)):
            return _find_for_cellopt(name, path)
        if name not in _parked or target:
            return None
        spec = ask_finders_behind(Lender, name, path, target)
        # A module that the settings choose is loaded again, or whether it is optimized would depend on the cache.
        if spec and spec.origin == getattr(_borrowed.get(name), "origin", "") and type(spec.loader) is not Loader:
            spec.loader = Unparker(spec.loader, is_for_application=True)  # type: ignore[assignment]
        return spec


def _is_called_by_cellopt(frame: "FrameType | None") -> bool:
    """A signal handler, a finalizer or an audit hook of the application may import in the middle of our work."""
    while frame and frame.f_code is not call.__code__:
        if not vetting.is_library_file(frame.f_code.co_filename):
            return False
        frame = frame.f_back
    return True


def _find_for_cellopt(name: str, path: "Sequence[str] | None") -> ModuleSpec:
    # No file can take the place of these, so they need not be parked.
    if spec := BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name):
        return spec
    _note_import(name)
    spec = _borrowed[name] if name in _parked else PathFinder.find_spec(name, path or vetting.library_path(name))
    if not spec or not spec.origin:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)  # or the application's finders would be asked
    if not path and other_threads() and getattr(PathFinder.find_spec(name), "origin", spec.origin) != spec.origin:
        raise Unavailable(f"the application has a module named {name}, which another thread could be about to import")
    if name in _parked:
        return ModuleSpec(name, Unparker(spec.loader, is_for_application=False), origin=spec.origin)  # type: ignore[arg-type]
    if isinstance(spec.loader, SourceFileLoader):
        spec.loader = VettingLoader(name, spec.origin)
    spec.__class__ = WatchedSpec
    _borrowed[name] = spec
    return spec


class WatchedSpec(ModuleSpec):
    """Sees the imports that no finder sees: Python asks a module that it has in `sys.modules` whether it is ready."""

    @property
    def _initializing(self) -> bool:
        _note_import(self.name)
        return vars(self).get("_initializing", False)

    @_initializing.setter
    def _initializing(self, value: bool) -> None:
        vars(self)["_initializing"] = value


class VettingLoader(SourceFileLoader):
    def exec_module(self, module: "ModuleType") -> None:
        code: CodeType = self.get_code(self.name)  # type: ignore[assignment]
        if self.name.startswith("cellopt."):
            vars(module)["__builtins__"] = vetting.checked_builtins(code, _borrowed)
        else:
            vetting.check_imports(code, _borrowed)
        _loading.append(self.name)
        try:
            exec(code, vars(module))
        finally:
            _loading.pop()
            module.__loader__ = module.__spec__.loader = SourceFileLoader(self.name, self.path)  # type: ignore[union-attr]


class Unparker:
    """A loader that answers with the parked module. For everything else, such as `get_code`, it is the real one."""

    def __init__(self, loader: "Any", is_for_application: bool) -> None:
        self._loader, self._is_for_application = loader, is_for_application
        self._spec: ModuleSpec | None = None

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def create_module(self, spec: ModuleSpec) -> "ModuleType | None":
        if not (module := _parked.pop(spec.name, None)):  # it has been taken since the spec was made
            spec.loader = self._loader
            return self._loader.create_module(spec)
        self._spec = module.__spec__
        return module

    def exec_module(self, module: "ModuleType") -> None:
        if not (spec := self._spec):
            return self._loader.exec_module(module)
        module.__spec__, self._spec = spec, None
        if self._is_for_application and _give_up(spec.name):
            # As running its top level would: `dataclasses`, for one, expects to find `typing` in `sys.modules`.
            for name in _imports.get(spec.name, ()):
                if name in _parked:
                    __import__(name)
