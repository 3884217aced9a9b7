"""The application's end of the line to the optimizer, which runs in another process.

In the application's own process the optimizer would take its `dataclasses.py` or hand it ours, call its patched
builtins, trip its warning filters and use up its recursion limit. A worker starts at the first cache miss, and leaves
when it has been idle for a moment.
"""

import marshal
import sys
from _frozen_importlib import BuiltinImporter, module_from_spec
from _frozen_importlib_external import PathFinder

from cellopt.hook import PACKAGE_FOLDER, STARTING_PATH, is_strict
from cellopt.hook.cache import has_columns
from cellopt.hook.unpatched import BUILTINS, os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cellopt.worker.answer import Reply, Request

__builtins__ = BUILTINS

_BOOT = "import sys; sys.path.append(sys.argv[1]); from cellopt.worker.server import main; main(sys.argv[2:])"
_LENGTH_SIZE = 8


def _load_socket() -> "Any":
    """Not by `import`, because the application may have replaced `sys.path`."""
    folders = [folder for folder in STARTING_PATH if folder.startswith(sys.base_exec_prefix)]
    spec: Any = BuiltinImporter.find_spec("_socket") or PathFinder.find_spec("_socket", folders + sys.path)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_socket = sys.modules.get("_socket") or _load_socket()


class WorkerError(RuntimeError):
    pass


class Line:
    """Marshalled messages over a socket. It holds a bare descriptor, which gives no `ResourceWarning` at exit."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.process = os.getpid()
        self.status = os.fstat(descriptor)

    def fileno(self) -> int:
        return self.descriptor

    def is_open(self) -> bool:
        """False once the application has closed the descriptor, as daemons do; the number may be in use again."""
        try:
            return os.path.samestat(self.status, os.fstat(self.descriptor))
        except OSError:
            return False

    def close(self) -> None:
        if self.is_open():
            os.close(self.descriptor)

    def send(self, message: "Any") -> None:
        data = marshal.dumps(message)
        socket = _socket.socket(fileno=self.descriptor)
        try:
            socket.setblocking(True)  # whatever the default timeout is
            # A worker that has left must not kill an application that restored SIGPIPE.
            socket.sendall(len(data).to_bytes(_LENGTH_SIZE) + data, getattr(_socket, "MSG_NOSIGNAL", 0))
        finally:
            socket.detach()

    def receive(self) -> "Any":
        return marshal.loads(self._read(int.from_bytes(self._read(_LENGTH_SIZE))))

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (chunk := os.read(self.descriptor, size - len(data))):
                raise ConnectionResetError("it ended without an answer")
            data += chunk
        return data


# A job takes a line out while it uses it, so threads, signal handlers and forks need no lock.
_idle: list[Line] = []


class Job:
    """One request. Entering sends it, so that the caller can work until it needs the `result`."""

    def __init__(self, request: "Request") -> None:
        self.request = request
        self.line: Line | None = None

    def __enter__(self) -> "Job":
        try:
            self._send(_take_idle() or _start_worker())
        except (ConnectionError, _CannotStart):
            self._hang_up()  # `result` tries again, and says why if that fails too
        return self

    def __exit__(self, *_: object) -> None:
        self._hang_up()

    def result(self) -> "Reply":
        try:
            return self._receive()
        except ConnectionError:
            self._hang_up()  # the worker may have left just as we asked
        try:
            self._send(_start_worker())
            return self._receive()
        except (ConnectionError, _CannotStart) as error:
            raise WorkerError(f"the optimizer's process failed on {self.request[1]} ({error})") from None

    def _send(self, line: Line) -> None:
        self.line = line
        line.send(self.request)

    def _receive(self) -> "Reply":
        if not self.line or self.line.process != os.getpid():
            raise ConnectionResetError("it was not reached")
        reply = self.line.receive()
        line, self.line = self.line, None
        _idle.append(line)
        return reply

    def _hang_up(self) -> None:
        if self.line:
            self.line.close()
            self.line = None


class _CannotStart(OSError):
    pass


def _take_idle() -> Line | None:
    while True:
        try:
            line = _idle.pop()
        except IndexError:
            return None
        if line.process == os.getpid() and line.is_open():
            return line
        line.close()


def _start_worker() -> Line:
    try:
        ours, theirs = _socket.socketpair()
    except OSError as error:
        raise _CannotStart(error) from None
    try:
        actions: list[Any] = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
        if not is_strict():  # otherwise a crash is shown
            actions += [(os.POSIX_SPAWN_OPEN, output, os.devnull, os.O_WRONLY, 0) for output in (1, 2)]
        command = _command()
        environment = {
            name: value for name, value in os.environ.items() if name == "PYTHONHOME" or not name.startswith("PYTHON")
        }
        try:
            # In a group of its own, so that Ctrl-C reaches the application alone.
            launcher = os.posix_spawn(command[0], command, environment, file_actions=actions, setpgroup=0)
        except Exception as error:  # an audit hook may refuse with any error
            raise _CannotStart(error) from None
        try:
            os.waitpid(launcher, 0)  # it forks and exits, so the application's `os.wait()` never meets a worker
        except ChildProcessError:
            pass  # the application reaps every child, or ignores SIGCHLD
        return Line(ours.detach())
    finally:
        ours.close()
        theirs.close()


def _command() -> list[str]:
    python = sys.executable or ""
    if not os.path.basename(python).lower().startswith("python"):  # embedded, as in uWSGI
        python = os.path.join(sys.base_exec_prefix, "bin", "python{}.{}".format(*sys.version_info) + sys.abiflags)
    flags = ["-S", "-P", "-Xint_max_str_digits=0"]
    if sys.dont_write_bytecode:
        flags.append("-B")
    if sys.pycache_prefix:
        flags.append(f"-Xpycache_prefix={sys.pycache_prefix}")
    if not has_columns():
        flags.append("-Xno_debug_ranges")
    return [python, *flags, "-c", _BOOT, os.path.dirname(PACKAGE_FOLDER), *map(str, (*STARTING_PATH, *sys.path))]
