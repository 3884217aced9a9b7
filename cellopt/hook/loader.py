"""Turns a source into runnable optimized code, from the cache where it can."""

import _imp
import marshal
import sys
from _frozen_importlib_external import MAGIC_NUMBER, PathFinder, SourceFileLoader

from cellopt.hook import hide_own_frames, is_observed, places, targets
from cellopt.hook.cache import Entry, read_file
from cellopt.hook.isolation import Unavailable, exclusively, raise_if_interruption
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import IMPORT, MAIN, Variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType, ModuleType
    from typing import Any


__builtins__ = BUILTINS

OPTIMIZED, CACHED = "optimized", "from the cache"
OBSERVED = "a debugger or a coverage tool is watching"
HASH_BASED, CHECK_SOURCE = 1, 2  # the flags of a `.pyc`, from PEP 552
_MAGIC_KEY = int.from_bytes(MAGIC_NUMBER, "little")

# For each file loaded through cellopt in this process, how many rewrites each pass applied.
rewritten: dict[str, dict[str, int]] = {}
# For each file: its module's name, and `OPTIMIZED`, `CACHED` or why it stayed plain.
outcomes: dict[str, tuple[str, str]] = {}
# For each file, every rewritten version of it that was loaded, with the source or the entry that it came from.
versions: "dict[str, list[tuple[CodeType, Entry | bytes | str]]]" = {}
_has_numba: bool | None = None
_EXEC_MODULE = SourceFileLoader.exec_module.__code__


def _spin() -> None:
    while True:
        pass


# JUMP_BACKWARD, found without importing `opcode`. On 3.11 a `while` loop ends in one of four other jumps.
_LOOP_ENDS = [_spin.__code__.co_code[::2].rstrip(b"\0")[-1], *(range(173, 177) if sys.version_info < (3, 12) else ())]


class Loader(SourceFileLoader):
    """Overrides `get_code` alone, so resources, sources and errors in a module's body are Python's own."""

    def __init__(self, fullname: str, path: str, variant: Variant = ((), False)) -> None:
        self.name, self.path = fullname, path
        self.variant = variant  # plain values, because loaders are compared by their attributes

    def get_code(self, fullname: str) -> "CodeType | None":
        plain_code: Callable[[str], Any] = super().get_code
        try:
            path = self.get_filename(fullname)
            if "source_to_code" in self.__dict__ or "source_to_code" in SourceFileLoader.__dict__:
                outcomes[path] = self.name, "another tool has patched the compile step"
                return plain_code(fullname)
            runner = runner_for(sys._getframe().f_back)
            return module_code(self.name, path, self.variant, lambda: plain_code(fullname), True, runner)
        except BaseException as error:
            hide_own_frames(error)
            raise


def runner_for(caller: "FrameType | None") -> str:
    """Who has asked for a module's code. Empty for anyone who may run it with locals that are not its globals."""
    if caller and caller.f_code is _EXEC_MODULE:
        # Any object can be given as the module, and a subclass of `dict` as its `__dict__` would miss stores.
        return IMPORT if type(caller.f_locals["module"]) is type(sys) else ""
    is_runpy = caller and caller.f_code.co_name == "_get_module_details" and caller.f_globals.get("__name__") == "runpy"
    return MAIN if is_runpy else ""


def module_code(
    name: str, path: str, variant: Variant, load_plain: "Callable[[], CodeType]", may_be_fresh: bool, runner: str = ""
) -> "CodeType":
    """`load_plain` warns, fails and keeps the plain `.pyc` exactly as Python would without us."""
    try:
        if is_observed():
            raise Unavailable(OBSERVED)
        entry = Entry(path, variant)
        header = _pyc_header(entry.pyc_path)
        if _is_unchecked(header) and header[8:] != _imp.source_hash(_MAGIC_KEY, entry.source):
            raise Unavailable("Python runs its unchecked .pyc, which was made from another source")
        is_fresh = may_be_fresh and not header  # with no `.pyc`, Python compiles the source
        if cached := _read(entry, runner):
            return _load(name, path, cached, runner, entry, CACHED, load_plain if is_fresh else None)
        source = entry.source
    except (
        OSError,
        NotImplementedError,
        RecursionError,
        Unavailable,
    ) as error:  # Python may still manage, with the `.pyc` alone
        _note_plain(name, path, error)
    else:
        plain = load_plain()
        fresh = plain if is_fresh and _is_unchanged(entry) else None  # it need not be compiled again
        made = _optimize(
            name, path, entry, lambda miss: miss.for_module(source, path, variant, runner or IMPORT, fresh)
        )
        return _load(name, path, made, runner, entry, OPTIMIZED, lambda: plain) if made else plain
    return load_plain()


def _read(entry: Entry, runner: str) -> "Any":
    """The unmarshalled payload. An import leaves out the block that it never runs, which the main program needs."""
    payload = entry.read()
    found = payload and marshal.loads(payload)
    return None if found and found[4] and runner == MAIN else found


def _pyc_header(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except OSError:
        return b""
    try:
        return os.read(descriptor, 16)
    finally:
        os.close(descriptor)


def _is_unchecked(header: bytes) -> bool:
    """Whether Python uses the `.pyc` that starts with `header` without a look at the source."""
    if len(header) < 16 or not header[4] & HASH_BASED or header[:4] != MAGIC_NUMBER:
        return False
    policy = _imp.check_hash_based_pycs
    return policy == "never" or policy == "default" and not header[4] & CHECK_SOURCE


def _is_unchanged(entry: Entry) -> bool:
    try:
        return read_file(entry.source_path) == entry.source
    except OSError:
        return False


def script_code(
    source: bytes | str, path: str, variant: Variant, compile_plain: "Callable[[], CodeType]", runner: str = MAIN
) -> "CodeType":
    """Runnable code for a source that Python would compile afresh. It is cached if `path` is the file it came from.

    With no `runner`, the top level is plain.
    """
    name = "__main__"
    if is_observed():
        outcomes[path] = name, OBSERVED
        return compile_plain()
    try:
        entry = Entry(os.path.realpath(path), variant, guarded=True) if os.path.isfile(path) else None
        entry = entry if entry and entry.source == source else None
    except OSError:
        entry = None
    if entry and (cached := _read(entry, runner)):
        return _load(name, path, cached, runner, entry, CACHED, compile_plain)
    plain = compile_plain()
    has_work = has_functions(plain) or has_loops(plain)
    if not has_work and (sys.dont_write_bytecode or not entry or targets.is_console_script(path)):
        return plain
    made = _optimize(name, path, entry, lambda miss: miss.for_script(source, path, variant, runner or IMPORT))
    return _load(name, path, made, runner, entry or source, OPTIMIZED, lambda: plain) if made else plain


def optimized_copy(source: bytes | str, plain: "CodeType", variant: Variant, runner: str) -> "CodeType":
    """For a source that is no file, and so has no cache; `plain` may have been compiled with flags."""
    name, path = "__main__", plain.co_filename
    made = _optimize(name, path, None, lambda miss: miss.for_code(source, plain, variant, runner, True))
    return _load(name, path, made, runner, None, OPTIMIZED, lambda: plain) if made else plain


def _optimize(name: str, path: str, entry: Entry | None, ask: "Callable[[Any], Any]") -> "Any":
    """The unmarshalled payload that `ask` gets from the module `miss`. None if the code has to stay plain for now."""

    def work() -> "tuple[ModuleType, Any]":
        from cellopt.hook import miss

        return miss, ask(miss)

    try:
        miss, answer = exclusively(work)
    except Unavailable as error:
        _note_plain(name, path, error)
        return None
    if not answer.payload:
        outcomes[path] = name, "the optimizer failed"
    miss.conclude(answer, path, entry)
    return answer.payload and marshal.loads(answer.payload)


def _note_plain(name: str, path: str, error: BaseException) -> None:
    if isinstance(error, OSError):
        raise_if_interruption(error)
    outcomes[path] = name, str(error)


def _load(
    name: str,
    path: str,
    payload: "tuple[Any, ...]",
    runner: str,
    origin: Entry | bytes | str | None,
    outcome: str,
    compile_plain: "Callable[[], CodeType] | None" = None,
) -> "CodeType":
    """`compile_plain` is given where Python would run fresh code, which may warn and has its own order in sets."""
    code, counts, compiling_shows, top_level, _ = payload
    code = top_level if top_level and runner else code
    if compiling_shows and compile_plain:
        from cellopt.hook.codes import with_sets_of

        code = with_sets_of(compile_plain(), code)
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    rewritten[path], outcomes[path] = counts, (name, outcome)
    if counts and origin:
        _keep_origin(path, code, origin)
    return code


def _keep_origin(path: str, code: "CodeType", origin: Entry | bytes | str) -> None:
    """The file may be edited, or replaced by a deployment, before numba first compiles one of its functions."""
    global _has_numba
    if _has_numba is None:
        _has_numba = bool(PathFinder.find_spec("numba"))
    # Reading every installed source would slow each cached start, so that is only done if numba may come.
    if isinstance(origin, Entry) and (_has_numba or not places.library_root(path)):
        origin.original_source()
    if code not in (earlier for earlier, _ in versions.setdefault(path, [])):  # or reloading would fill the memory
        versions[path].append((code, origin))


def has_functions(code: "CodeType") -> bool:
    """Without any, and without loops, there is nothing to rewrite."""
    return type(code) in map(type, code.co_consts)


def has_loops(code: "CodeType") -> bool:
    return any(map(code.co_code[::2].__contains__, _LOOP_ENDS))
