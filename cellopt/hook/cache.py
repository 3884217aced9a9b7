"""Optimized code on disk.

An entry is four digests and a payload. The digests are of the edition (our code, the interpreter, the options), the
source's file status, the source's content and the payload. It is written under another name and then renamed, and
whatever does not check out is a miss.
"""

import _imp
import sys
from _frozen_importlib_external import cache_from_source
from _io import open_code
from time import time_ns

from cellopt import __version__
from cellopt.hook import PACKAGE_FOLDER
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import Variant

__builtins__ = BUILTINS

# In the name of every file we write, those left behind by a killed process too.
MARK = ".cellopt-"
_editions: dict[Variant, tuple[str, bytes]] = {}
_around_names: dict[tuple[str, str | None], tuple[str, str]] = {}


def has_columns() -> bool:
    """Whether code gets column numbers. Asking `compile` would cost a millisecond, to create the `ast` types."""
    by_variable = not sys.flags.ignore_environment and os.environ.get("PYTHONNODEBUGRANGES")
    return "no_debug_ranges" not in sys._xoptions and not by_variable


def pyc_path(source_path: str) -> str:
    """`cache_from_source`, which is slow enough to be asked only once for each folder."""
    folder, _, name = source_path.removesuffix(".py").rpartition(os.sep)
    key = folder, sys.pycache_prefix
    is_module = source_path.endswith(".py") and name.isidentifier()
    if not is_module or key not in _around_names and not os.path.isabs(folder):
        return cache_from_source(source_path)
    if key not in _around_names:
        start, _, end = cache_from_source(f"{folder}{os.sep}*.py").rpartition("*")
        _around_names[key] = start, end
    return name.join(_around_names[key])


class Entry:
    """The place in the cache for the file `source_path`. Raises `OSError` if that file cannot be read."""

    def __init__(self, source_path: str, variant: Variant) -> None:
        suffix, self._edition = _editions.get(variant) or _editions.setdefault(variant, _edition(variant))
        self.source_path = source_path
        self.path = pyc_path(source_path).removesuffix(".pyc") + suffix
        self._status = os.stat(source_path)
        self._stamp = _stamp(self._status)
        self._source: bytes | None = None

    @property
    def source(self) -> bytes:
        """Read once, and after the status, so that an entry never vouches for content that it was not made from."""
        if self._source is None:
            with open_code(self.source_path) as file:
                self._source = file.read()
        return self._source

    @property
    def private_path(self) -> str:
        """Where the entry goes when `path` cannot be written."""
        return private_prefix(os.path.dirname(self.source_path)) + os.path.basename(self.path)

    def read(self, *, private: bool = True) -> memoryview | None:
        """The payload, if a sound one is beside the source or, where `private` allows, in the per-user folder."""
        return self._read(self.path, False) or (self._read(self.private_path, True) if private else None)

    def write(self, payload: bytes) -> bool:
        """Store `payload`, in the per-user folder if need be. False if there is no place for it."""
        try:
            self.write_shared(payload)
        except OSError:
            return self._write_private(payload)
        return True

    def write_shared(self, payload: bytes) -> None:
        _make_folder(os.path.dirname(self.path), 0o777)
        # As with a `.pyc`, whoever may not read the source may not read its code.
        _replace(self.path, self._sealed(payload), self._status.st_mode & 0o666 | 0o200)

    def _sealed(self, payload: bytes) -> bytes:
        return self._edition + (self._stamp or bytes(8)) + _digest(self.source) + _digest(payload) + payload

    def _write_private(self, payload: bytes) -> bool:
        folder = private_folder()
        if not os.path.isabs(folder):  # there is no home
            return False
        try:
            _make_folder(folder, 0o700)
            if not _is_ours_alone(os.stat(folder)):
                return False
            _replace(self.private_path, self._sealed(payload), 0o600)
        except OSError:
            return False
        return True

    def _read(self, path: str, private: bool) -> memoryview | None:
        try:
            if private and not _is_ours_alone(os.stat(os.path.dirname(path))):
                return None
            with open_code(path) as file:
                # The open file is checked as well, in case the folder was swapped after the look at it.
                if private and not _is_ours_alone(os.fstat(file.fileno())):
                    return None
                data = file.read()
        except OSError:
            return None
        edition, stamp, content, checksum = data[:8], data[8:16], data[16:24], data[24:32]
        payload = memoryview(data)[32:]
        if edition == self._edition and (stamp == self._stamp or content == _digest(self.source)):
            return payload if checksum == _digest(payload) else None
        return None


def private_folder() -> str:
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "cellopt")


def private_prefix(source_folder: str) -> str:
    """How the paths of the per-user entries for the sources in one folder begin."""
    return os.path.join(private_folder(), _digest(os.fsencode(os.path.abspath(source_folder))).hex() + "-")


def _is_ours_alone(status: os.stat_result) -> bool:
    # Windows has no such bits; there the folder is inside the user's profile.
    return os.name == "nt" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)


def _make_folder(path: str, mode: int, has_parent: bool = False) -> None:
    """`os.makedirs` would call whatever the application has patched into `os`."""
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        pass
    except FileNotFoundError:
        if not has_parent and (parent := os.path.dirname(path)) != path:
            _make_folder(parent, 0o777)
            return _make_folder(path, mode, has_parent=True)
        raise


def _replace(path: str, data: bytes, mode: int) -> None:
    partial = f"{path}.{os.urandom(6).hex()}"
    file = open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode))
    try:
        with file:
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise


def _stamp(status: os.stat_result) -> bytes | None:
    """Stands for a file's content without reading it, as in git's index: every write moves the change time.

    None where that does not hold: on Windows, and for a file so new that another write could get the same time.
    """
    changed = status.st_ctime_ns
    tick = 50_000_000 if changed % 10_000_000 else 2_000_000_000  # some file systems count in whole seconds
    if os.name == "nt" or not 0 < changed < time_ns() - tick:
        return None
    return _digest(b"%d %d %d %d" % (changed, status.st_mtime_ns, status.st_size, status.st_ino))


def _digest(data: bytes | memoryview) -> bytes:
    return _imp.source_hash(0, data)  # SipHash, as in a hash-based `.pyc`


def _edition(variant: Variant) -> tuple[str, bytes]:
    """The end of an entry's name, which keeps apart what is used side by side, and the start of its key."""
    name = _digest(repr((variant, getattr(sys, "abiflags", ""), has_columns())).encode()).hex()[:8]
    key = __version__, sys.version, sys.flags.optimize, name, variant, _OWN_FILES
    return f"{MARK}{name}.pyc", _digest(repr(key).encode())


def _checkout_files(folder: str) -> list[tuple[str, int, int]]:
    files = []
    for item in os.scandir(folder):
        if item.name.endswith(".py") and item.is_file():
            status = item.stat()
            files.append((item.name, status.st_size, status.st_mtime_ns))
        elif item.name not in ("__pycache__", "cli") and item.is_dir():
            files += _checkout_files(item.path)
    return files


def _own_files() -> object:
    """Tells apart two states of cellopt that have one version, such as two commits."""
    parent = os.path.dirname(PACKAGE_FOLDER)
    try:  # an installer lists every file with its hash, so one read stands for them all
        with open_code(os.path.join(parent, f"cellopt-{__version__}.dist-info", "RECORD")) as record:
            lines = record.read().splitlines()
    except OSError:
        return sorted(_checkout_files(PACKAGE_FOLDER)) if os.path.exists(os.path.join(parent, "setup.cfg")) else None
    return _digest(b"".join(sorted(line for line in lines if line.startswith(b"cellopt/") and b".py,s" in line)))


_OWN_FILES = _own_files()
