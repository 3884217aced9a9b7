"""Turns a source into runnable optimized code, from the cache where it can."""

import _imp
import marshal
import sys
from _frozen_importlib_external import SourceFileLoader

from cellopt.hook import SUPPORTED, hide_own_frames, is_observed
from cellopt.hook.cache import Entry
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import Options, Variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any


__builtins__ = BUILTINS

# For each file loaded through cellopt in this process, how many rewrites each pass applied.
rewritten: dict[str, dict[str, int]] = {}
_Code = type(is_observed.__code__)


class Loader(SourceFileLoader):
    """Overrides `get_code` alone, so resources, sources and errors in a module's body are Python's own."""

    def __init__(self, fullname: str, path: str, variant: Variant = ((), False)) -> None:
        self.name, self.path = fullname, path
        self.variant = variant  # plain values, because loaders are compared by their attributes

    def get_code(self, fullname: str) -> "CodeType | None":
        plain_code: Callable[[str], Any] = super().get_code
        try:
            if is_observed() or self._is_instrumented():
                return plain_code(fullname)
            entry = Entry(self.get_filename(fullname), self.variant)
            if payload := entry.read():
                return _load(payload, entry.source_path)
            # Python's own loader warns, fails and keeps the plain `.pyc` exactly as it would without us.
            return _build(entry.source, entry.source_path, self.variant, entry, lambda: plain_code(fullname))
        except BaseException as error:
            hide_own_frames(error)
            raise

    def _is_instrumented(self) -> bool:
        """Whether another tool has patched the compile step, which a cache entry would bypass."""
        return "source_to_code" in self.__dict__ or "source_to_code" in SourceFileLoader.__dict__


def optimize_script(
    source: bytes | str, path: str, options: Options, compile_plain: "Callable[[], CodeType]"
) -> "CodeType":
    """Runnable code for a source that Python would compile afresh. It is cached if `path` is the file it came from."""
    if not SUPPORTED or is_observed():
        return compile_plain()
    variant = options.variant
    entry = Entry(os.path.realpath(path), variant) if os.path.isfile(path) else None
    if entry and entry.source != source:
        entry = None
    if entry and (payload := entry.read()):
        return _load(payload, path, compile_plain)
    plain = compile_plain()
    if not has_functions(plain) and (sys.dont_write_bytecode or not entry):
        return plain
    return _build(source, path, variant, entry, lambda: plain)


def has_functions(code: "CodeType") -> bool:
    """Without any, there is nothing to rewrite."""
    return _Code in map(type, code.co_consts)


def _build(
    source: bytes | str,
    path: str,
    variant: Variant,
    entry: Entry | None,
    compile_plain: "Callable[[], CodeType]",
) -> "CodeType":
    from cellopt.hook.miss import build

    plain, payload = build(source, path, variant, entry, compile_plain)
    return _load(payload, path, lambda: plain) if payload else plain


def _load(payload: bytes | memoryview, path: str, compile_plain: "Callable[[], CodeType] | None" = None) -> "CodeType":
    """`compile_plain` is given where Python would run fresh code, which may warn and has its own order in sets."""
    code, rewritten[path], compiling_shows = marshal.loads(payload)
    if compiling_shows and compile_plain:
        from cellopt.hook.sets import set_constants, with_set_constants

        code = with_set_constants(code, set_constants(compile_plain()))
    if type(code) is not _Code:
        from cellopt.runtime.link import link

        code = link(code)
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code
