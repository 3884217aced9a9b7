"""Optimized code on disk.

An entry is four digests and a payload. The digests are of the edition (our code, the interpreter, the options), the
source's file status, the source's content and the payload. It is written under another name and then renamed, and
whatever does not check out is a miss.
"""

import _imp
import marshal
import sys
from _frozen_importlib_external import cache_from_source
from _io import open_code
from time import time_ns

from cellopt.hook import PACKAGE_FOLDER, VERSION, places
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import Variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = BUILTINS

# In the name of every file we write, those left behind by a killed process too.
MARK = ".cellopt-"
# pip removes only the files that it knows, and a package's folder that stays behind can still be imported. So the
# entries of installed packages go into one folder beside them, whose name no import can spell.
ENVIRONMENT_FOLDER = "cellopt.cache"
_editions: dict[Variant | str, tuple[str, bytes]] = {}
_around_names: dict[tuple[str, str | None], tuple[str, str]] = {}
_shared_folders: dict[tuple[str, str | None], str] = {}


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


def shared_folder(source_folder: str) -> str:
    """Where the entries for the sources in one folder go, if it can be written."""
    key = source_folder, sys.pycache_prefix
    if key not in _shared_folders:
        source = os.path.join(source_folder, "any.py")
        if not sys.pycache_prefix and (root := places.library_root(source)):
            folder = root + os.sep + ENVIRONMENT_FOLDER + os.path.normpath(source_folder).removeprefix(root)
        else:
            folder = os.path.dirname(cache_from_source(source))
        _shared_folders[key] = folder
    return _shared_folders[key]


class Entry:
    """The place in the cache for the file `source_path`. Raises `OSError` if that file is missing.

    `variant` stands for the options, or names what else is stored. A `guarded` entry is one for which plain Python
    would read no cache, as for a script: it counts only if nobody else could have written it.
    """

    def __init__(self, source_path: str, variant: Variant | str, guarded: bool = False) -> None:
        suffix, self._edition = _editions.get(variant) or _editions.setdefault(variant, _edition(variant))
        self.source_path, self._guarded = source_path, guarded
        self.pyc_path = pyc_path(source_path)
        self._folder = shared_folder(source_path.rpartition(os.sep)[0] or os.path.dirname(source_path))
        self._name = self.pyc_path.rpartition(os.sep)[2].removesuffix(".pyc") + suffix
        self._status = os.stat(source_path)
        self._stamp = _stamp(self._status)
        self._source: bytes | None = None
        self._content: bytes | None = None  # the digest of the source that the payload was made from

    @property
    def source(self) -> bytes:
        """Read once, and after the status, so that an entry never vouches for content that it was not made from."""
        if self._source is None:
            self._source = read_file(self.source_path)
        return self._source

    def original_source(self) -> bytes | None:
        """What the payload was made from. None if the file was edited or deleted before it was first read."""
        try:
            return self.source if self._content in (None, _digest(self.source)) else None
        except OSError:
            return None

    def read(self, *, private: bool = True) -> memoryview | None:
        """The payload, if a sound one is in the shared folder or, where `private` allows, in the per-user folder."""
        payload = self._read(self._folder + os.sep + self._name, self._guarded, self._status.st_uid)
        return payload or (self._read(self._private_path(), True, None) if private else None)

    def write(self, payload: bytes) -> bool:
        """Store `payload`, in the per-user folder if need be. False if there is no place for it."""
        for write in self.write_shared, self._write_private:
            try:
                write(payload)
            except OSError:
                continue
            return True
        return False

    def write_shared(self, payload: bytes) -> None:
        _make_folder(self._folder, 0o755 if self._guarded else 0o777)
        if self._guarded and not places.is_trusted(os.lstat(self._folder), self._status.st_uid):
            raise PermissionError("others can write the folder")
        # As with a `.pyc`, whoever may not read the source may not read its code.
        _replace(self._folder + os.sep + self._name, self._sealed(payload), self._status.st_mode & 0o644 | 0o200)

    def _write_private(self, payload: bytes) -> None:
        folder = private_folder()
        if not os.path.isabs(folder):
            raise FileNotFoundError("there is no home")
        _make_folder(folder, 0o700)
        if not places.is_trusted(os.stat(folder)):
            raise PermissionError("others can write the folder")
        _replace(self._private_path(), self._sealed(payload), 0o600)

    def _private_path(self) -> str:
        return private_prefix(os.path.dirname(self.source_path)) + self._name

    def _sealed(self, payload: bytes) -> bytes:
        return self._edition + (self._stamp or bytes(8)) + _digest(self.source) + _digest(payload) + payload

    def _read(self, path: str, guarded: bool, owner: int | None) -> memoryview | None:
        try:
            # The user may have made the per-user folder a link, but anybody may have put one beside a script.
            if guarded and not places.is_trusted(
                (os.stat if owner is None else os.lstat)(os.path.dirname(path)), owner
            ):
                return None
            with open_code(path) as file:
                # The open file is checked as well, in case the folder was swapped after the look at it.
                if guarded and not places.is_trusted(os.fstat(file.fileno()), owner):
                    return None
                data = file.read()
        except OSError:
            return None
        edition, stamp, content, checksum = data[:8], data[8:16], data[16:24], data[24:32]
        payload = memoryview(data)[32:]
        if edition != self._edition or stamp != self._stamp and content != _digest(self.source):
            return None
        if checksum != _digest(payload):
            return None
        self._content = content
        return payload


def remembered(
    path: str, label: str, compute: "Callable[[bytes], Any]", guarded: bool = False, ahead: bool = False
) -> "Any":
    """What `compute` gives for the content of the file `path`, cached. `ahead` of time, `-B` does not count."""
    entry = Entry(path, label, guarded)
    if payload := entry.read():
        return marshal.loads(payload)
    value = compute(entry.source)
    if ahead or not sys.dont_write_bytecode:
        entry.write(marshal.dumps(value))
    return value


def read_file(path: str) -> bytes:
    with open_code(path) as file:
        return file.read()


def private_folder() -> str:
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "cellopt")


def private_prefix(source_folder: str) -> str:
    """How the paths of the per-user entries for the sources in one folder begin."""
    return os.path.join(private_folder(), _digest(os.fsencode(os.path.abspath(source_folder))).hex() + "-")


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


def _edition(variant: Variant | str) -> tuple[str, bytes]:
    """The end of an entry's name, which keeps apart what is used side by side, and the start of its key."""
    name = _digest(repr((variant, getattr(sys, "abiflags", ""), has_columns())).encode()).hex()[:8]
    key = VERSION, _BUILD, sys.flags.optimize, name, variant, _OWN_FILES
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
        record = read_file(os.path.join(parent, f"cellopt-{VERSION}.dist-info", "RECORD"))
    except OSError:
        return sorted(_checkout_files(PACKAGE_FOLDER)) if os.path.exists(os.path.join(parent, "setup.cfg")) else None
    return _digest(record[record.find(b"\ncellopt/") + 1 :])  # the lines before, as for the script, vary by place


_OWN_FILES, _BUILD = _own_files(), sys.version
