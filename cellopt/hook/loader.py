"""Turns a source into runnable optimized code, from the cache where it can."""

import _imp
import marshal
from _frozen_importlib_external import SourceFileLoader

from cellopt.hook import SUPPORTED, hide_own_frames, is_observed
from cellopt.hook.cache import Entry, Variant, variant_of
from cellopt.hook.unpatched import __builtins__  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from cellopt.options import Options

# For each file loaded through cellopt in this process, how many rewrites each pass applied.
rewritten: dict[str, dict[str, int]] = {}
_Code = type(is_observed.__code__)


class Loader(SourceFileLoader):
    """Overrides `get_code` alone, so resources, sources and errors in a module's body are Python's own."""

    def __init__(self, fullname: str, path: str, options: "Options | None" = None) -> None:
        super().__init__(fullname, path)
        # As plain values, because loaders are compared by their attributes.
        self.variant = variant_of(options) if options else ((), False)

    def get_code(self, fullname: str) -> "CodeType | None":
        plain_code: Callable[[str], Any] = super().get_code
        try:
            if is_observed() or self._is_instrumented():
                return plain_code(fullname)
            path = self.get_filename(fullname)
            source = self.get_data(path)
            entry = Entry(path, source, self.variant)
            if payload := entry.read():
                return _load(payload, path)
            # Python's own loader warns, fails and keeps the plain `.pyc` exactly as it would without us.
            return _build(source, path, self.variant, entry, lambda: plain_code(fullname))
        except BaseException as error:
            hide_own_frames(error)
            raise

    def _is_instrumented(self) -> bool:
        """Whether another tool has patched the compile step, which a cache entry would bypass."""
        return "source_to_code" in self.__dict__ or "source_to_code" in SourceFileLoader.__dict__


def optimize_code(source: bytes | str, plain: "CodeType", options: "Options", file: str | None = None) -> "CodeType":
    """Runnable code in place of `plain`, which the caller compiled from `source`. It is cached if it has a `file`."""
    if not SUPPORTED or is_observed() or _Code not in map(type, plain.co_consts):  # only functions are rewritten
        return plain
    variant = variant_of(options)
    entry = Entry(file, source, variant) if file and isinstance(source, bytes) else None
    if entry and (payload := entry.read()):
        return _load(payload, plain.co_filename, plain)
    return _build(source, plain.co_filename, variant, entry, lambda: plain)


def _build(
    source: bytes | str,
    path: str,
    variant: Variant,
    entry: Entry | None,
    compile_plain: "Callable[[], CodeType]",
) -> "CodeType":
    from cellopt.hook.miss import build

    plain, payload = build(source, path, variant, entry, compile_plain)
    return _load(payload, path, plain) if payload else plain


def _load(payload: bytes, path: str, plain: "CodeType | None" = None) -> "CodeType":
    code, links, rewritten[path] = marshal.loads(payload)
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    if plain and (sets := _set_constants(plain)):
        code = _with_set_constants(code, sets)
    if links:
        from cellopt.runtime.link import link

        code = link(code, links)
    return code


def _set_constants(code: "CodeType") -> dict[frozenset[bytes], frozenset[object]]:
    """`marshal` reorders sets. Where plain Python runs fresh code, ours must iterate over the fresh sets."""
    sets = {}
    for constant in code.co_consts:
        if type(constant) is frozenset:
            sets[_set_key(constant)] = constant
        elif type(constant) is _Code:
            sets.update(_set_constants(constant))
    return sets


def _with_set_constants(code: "CodeType", sets: dict[frozenset[bytes], frozenset[object]]) -> "CodeType":
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if type(constant) is frozenset:
            constants[index] = sets.get(_set_key(constant), constant)
        elif type(constant) is _Code:
            constants[index] = _with_set_constants(constant, sets)
    return code.replace(co_consts=tuple(constants))


def _set_key(constant: frozenset) -> frozenset[bytes]:
    # Tells `{1}` from `{1.0}`. Format 2 does not depend on interning or reference counts.
    return frozenset(marshal.dumps(member, 2) for member in constant)
