"""Starts a program as `python` would: `Modules/main.c` and `Python/pythonrun.c` in CPython are the model."""

import builtins
import os
import sys
from _frozen_importlib import BuiltinImporter, FrozenImporter
from _frozen_importlib_external import PathFinder, SourceFileLoader, SourcelessFileLoader
from _io import open_code

from cellopt.hook import (
    activation,
    finder,
    hide_own_frames,
    is_switched_off,
    places,
    project,
    targets,
    waiting_debuggers,
)
from cellopt.hook.loader import script_code
from cellopt.hook.settings import Settings, parse_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, TracebackType
    from typing import Any

# CPython keeps frames in chunks, and up to early 3.13 maps and unmaps one on every call that crosses the end of the
# last (CPython issue 142183). Our frames shift that point, which can halve a parser's speed. A frame of this many slots
# gets a chunk of 2 MiB and leaves half of it to the program; pages that are never touched cost nothing.
ROOMY_FRAME = 2**17 + 1


def parse(argv: list[str]) -> "tuple[dict[str, Any], list[str]]":
    """Split the arguments of `run` into those for `Settings` and a target."""
    given, target = parse_flags(argv)
    if not target:
        raise ValueError("give a script, a folder, a zip file, a console script, -m MODULE or -c CODE")
    if target[0][:2] in ("-m", "-c"):
        if target[0][2:]:
            target[:1] = target[0][:2], target[0][2:]
        elif len(target) == 1:
            raise ValueError(f"{target[0]} needs an argument")
    elif target[0].startswith("-"):
        raise ValueError(f"unknown option {target[0]}")
    return given, targets.with_console_script(target)


def settings_for(given: "dict[str, Any]", target: list[str]) -> Settings:
    settings = Settings(**given) if is_switched_off() else project.settings_for(given, target)
    settings.add_default_packages(targets.named_packages(target))
    return settings


def mention_other_environment() -> None:
    """A copy from `uv tool` or pipx has an environment of its own, without the project's packages."""
    if not (active := os.environ.get("VIRTUAL_ENV")) or not os.path.isabs(active):
        return
    folders = [sys.prefix, *filter(os.path.isabs, places.search_path()[1:])]
    if not any(places.is_inside(os.path.realpath(folder), os.path.realpath(active)) for folder in folders):
        where = f"this copy is installed in {sys.prefix}, outside the active virtual environment, {active}"
        print(f"cellopt: {where}, and does not see its packages; install cellopt there", file=sys.stderr)


def run(settings: Settings, target: list[str]) -> None:
    """Run `target` as `__main__`, with the hook on here and in child processes. The program's errors pass through."""
    if activation.prepare():
        if earlier := finder.installed():  # by `CELLOPT=1`, which knew neither the flags nor the script
            earlier.settings = []
        finder.install(settings)
        os.environ.update(settings.variables())
    if targets.is_debugger(target):
        waiting_debuggers.append("pdb")
    namespace = _new_main()
    try:
        _above_roomy_frame(lambda: _run_target(target, namespace))
    except SystemExit:
        raise
    except BaseException as error:
        _show_without_runner(error, namespace)
        raise
    _forget_file(namespace)


def _above_roomy_frame(start: "Callable[[], None]") -> None:
    start()


_above_roomy_frame.__code__ = _above_roomy_frame.__code__.replace(co_stacksize=ROOMY_FRAME)


def _run_target(target: list[str], namespace: "dict[str, Any]") -> None:
    if target[0] == "-m":
        _enter(["-m", *target[2:]], places.working_folder())
        _run_module(target[1], alter_argv=True)
    elif target[0] == "-c":
        _enter(["-c", *target[2:]], "")
        exec(_command_code(target[1]), namespace)
    else:
        _run_path(target, namespace)


def optimize_run_path() -> None:
    """For a spawn or forkserver worker, which loads the main script through `runpy.run_path` and not by import."""
    runpy: Any = __import__("runpy")
    read_plain = runpy._get_code_from_file

    def read_optimized(*args: "Any") -> "Any":
        found = read_plain(*args)
        plain = found[0] if isinstance(found, tuple) else found  # older versions add the file's name
        if plain.co_filename not in args:  # it came from a `.pyc`
            return found
        with open_code(plain.co_filename) as file:
            code = _main_code(file.read(), plain.co_filename, plain)
        return (code, *found[1:]) if isinstance(found, tuple) else code

    runpy._get_code_from_file = read_optimized


def _new_main() -> "dict[str, Any]":
    main = sys.modules["__main__"] = type(sys)("__main__")
    namespace = vars(main)
    namespace["__loader__"] = BuiltinImporter
    if sys.version_info < (3, 14):
        namespace["__annotations__"] = {}
    namespace["__builtins__"] = builtins
    return namespace


def _enter(argv: list[str], folder: str | None, needed: bool = False) -> None:
    """Set `sys.argv`, and put `folder` in the place that Python gave to ours on `sys.path`."""
    sys.argv = argv
    # Python gave us none under `-P`, nor for `-m` in a working folder that has been deleted.
    if not sys.flags.safe_path and (targets.of_this_process()[:1] != ["-m"] or places.working_folder()):
        del sys.path[0]
    if folder is not None and (needed or not sys.flags.safe_path):
        sys.path.insert(0, folder)
    # `python -m` and console scripts import modules that `python app.py` does not. The program may own such a name.
    loaded = list(sys.modules)
    late = loaded[loaded.index("site") + 1 :] if "site" in loaded else []
    packages = {name.partition(".")[0] for name in late} - {"cellopt", "__main__", *sys.builtin_module_names}
    try:  # one listing is quicker than a search for each name
        packages &= {name.partition(".")[0] for name in os.listdir(sys.path[0] or ".")}
    except OSError:
        pass
    for package in packages:
        own = PathFinder.find_spec(package, sys.path[:1])
        if own and own.origin and own.origin != getattr(sys.modules.get(package), "__file__", None):
            if not FrozenImporter.find_spec(package):
                for name in late:
                    if name.partition(".")[0] == package:
                        del sys.modules[name]


def _run_module(name: str, alter_argv: bool) -> None:
    __import__("runpy")._run_module_as_main(name, alter_argv)


def _run_path(argv: list[str], namespace: "dict[str, Any]") -> None:
    path = argv[0]
    if here := places.working_folder():
        path = here if path in ("", ".") else os.path.join(here, path)  # Python does not normalize it
    if importer := PathFinder._path_importer_cache(path):  # type: ignore[attr-defined]
        _enter(argv, path, needed=True)
        if not os.path.isdir(path):
            _optimize_zipped_main(importer)
        _run_module("__main__", alter_argv=False)
        return
    try:
        with open_code(path) as file:
            source = file.read()
    except OSError as error:
        print(f"cellopt: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        raise SystemExit(2) from None
    if not path.endswith(".pyc") and _is_not_text(source) and os.path.isfile(path) and os.name == "posix":
        # Python refuses such a script with messages that `compile` does not have, so let it say them.
        os.execv(sys.executable, [sys.executable, *argv])
    _enter(argv, os.path.dirname(os.path.realpath(path) if os.path.isfile(path) and os.path.isabs(path) else path))
    namespace["__file__"] = path
    if sys.version_info < (3, 15):
        namespace["__cached__"] = None
    code: Any
    if path.endswith(".pyc"):
        namespace["__loader__"] = SourcelessFileLoader("__main__", path)
        code = namespace["__loader__"].get_code("__main__")
    else:
        namespace["__loader__"] = SourceFileLoader("__main__", path)
        code = _main_code(source, path)
    try:
        exec(code, namespace)
    finally:
        for stream in "stderr", "stdout":  # so that output comes before the traceback
            try:
                getattr(sys, stream).flush()
            except Exception:
                pass


def _is_not_text(source: bytes) -> bool:
    has_coding_line = any(b"coding" in line for line in source.split(b"\n", 2)[:2])
    return b"\0" in source or (not has_coding_line and source.decode(errors="ignore").encode() != source)


def _main_code(source: bytes | str, path: str, plain: "CodeType | None" = None) -> "CodeType":
    def compile_plain() -> "CodeType":
        if sys.version_info >= (3, 15):
            return plain or compile(source, path, "exec", dont_inherit=True, module="__main__")
        return plain or compile(source, path, "exec", dont_inherit=True)

    if not (hook := finder.installed()) or not (settings := hook.choose("__main__", path)):
        return compile_plain()
    return script_code(source, path, settings.options.variant, compile_plain)


def _command_code(command: str) -> "CodeType":
    source = command + "\n"
    if sys.version_info >= (3, 14) and command.lstrip("\n")[:1].isspace():
        source = __import__("textwrap").dedent(source)
    code = _main_code(source, "<string>")
    if sys.version_info >= (3, 13):  # tracebacks show the lines of the command
        linecache = __import__("linecache")
        linecache._register_code(code if hasattr(linecache, "_interactive_cache") else "<string>", source, "<string>")
    return code


def _optimize_zipped_main(importer: "Any") -> None:
    """The other modules of an archive stay with `zipimport`, which has nowhere to cache them."""

    def get_code(name: str) -> "CodeType":
        del importer.get_code
        try:
            plain = importer.get_code(name)
        except BaseException as error:
            hide_own_frames(error)
            raise
        if name != "__main__" or not importer.get_filename(name).endswith(".py"):
            return plain
        return _main_code(importer.get_data(plain.co_filename), plain.co_filename, plain)

    importer.get_code = get_code


def _forget_file(namespace: "dict[str, Any]") -> None:
    """Python takes these from a script that has ended, before `atexit` handlers run."""
    if namespace.get("__spec__") is None:
        namespace.pop("__file__", None)
        namespace.pop("__cached__", None)


def _show_without_runner(error: BaseException, namespace: "dict[str, Any]") -> None:
    """Let `error` end the process in Python's own way (status, SIGINT, `-i`), but be shown without our frames."""
    traceback = hide_own_frames(error)
    programs_hook = getattr(sys, "excepthook", sys.__excepthook__)

    def show(kind: type[BaseException], shown: BaseException, entries: "TracebackType | None") -> None:
        sys.excepthook = programs_hook
        if shown is error:
            entries = sys.last_traceback = traceback
            BaseException.with_traceback(error, traceback)
        try:
            programs_hook(kind, shown, entries)
        except BaseException as hooks_error:
            hide_own_frames(hooks_error)
            raise
        _forget_file(namespace)

    sys.excepthook = show
