"""What a process runs. A target is `[path]`, `["-m", module]` or `["-c", code]`, followed by its arguments."""

import sys
from _io import open_code

from cellopt.hook import places
from cellopt.hook.unpatched import BUILTINS, os

__builtins__ = BUILTINS


def of_this_process() -> list[str]:
    """The target on Python's own command line, without its arguments. Empty at the interactive prompt."""
    words = iter(sys.orig_argv[1:])
    for word in words:
        if word == "--":
            return list(words)[:1]
        if word == "--check-hash-based-pycs":
            next(words, None)
        elif not word.startswith("-"):
            return [word]
        elif word == "-":
            break
        elif not word.startswith("--"):
            for end, letter in enumerate(word, 1):  # as in `-Bmpdb` or `-W ignore`
                if letter in "cmWX":
                    value = word[end:] or next(words, "")
                    if letter in "cm":
                        return [f"-{letter}", value]
                    break
    return []


def is_debugger(target: list[str]) -> bool:
    return target[:2] == ["-m", "pdb"]


def script_of(target: list[str]) -> str | None:
    """The user's own script, folder or zip file, if `target` is one."""
    return target[0] if target and target[0] not in ("-m", "-c") and not is_console_script(target[0]) else None


def is_console_script(path: str) -> bool:
    """Whether `path` is in a folder where installers put scripts."""
    folder = os.path.dirname(path)
    if os.path.basename(folder) != places.SCRIPTS_NAME or not (os.path.isabs(folder) or places.working_folder()):
        return False
    return os.path.abspath(folder) in places.script_folders()


def with_console_script(target: list[str]) -> list[str]:
    """`target`, with the path of the environment's script in place of a bare name that Python could not run."""
    name = target[0]
    is_runnable = os.path.exists(os.path.join(name, "__main__.py") if os.path.isdir(name) else name)
    if is_runnable or name in ("-m", "-c") or os.path.dirname(name):
        return target
    for folder in places.script_folders():
        if os.path.isfile(path := os.path.join(folder, name + (".exe" if os.name == "nt" else ""))):
            if os.name != "nt" and not _is_python_script(path):
                raise ValueError(f"{path} is not a Python script; start it with CELLOPT=1 instead")
            return [path, *target[1:]]
    return target


def named_packages(target: list[str]) -> list[str]:
    """The package of a module given with `-m`, or those from which a console script imports."""
    if target[0] == "-m":
        modules = [target[1]]
    elif is_console_script(target[0]):
        # Every installer writes `from package.module import function`. `importlib.metadata` would take 50 ms to say so.
        lines = (line.split() for line in _read(target[0]).decode(errors="replace").splitlines())
        modules = [words[1] for words in lines if words[:1] == ["from"] and words[2:3] == ["import"]]
    else:
        modules = []
    packages = (module.partition(".")[0] for module in modules)
    return [name for name in packages if name.isidentifier() and name not in sys.stdlib_module_names]


def _is_python_script(path: str) -> bool:
    start = _read(path, 1024)  # for a long path, the first line names `sh`, and the second one starts Python
    return start.startswith(b"#!") and b"python" in b"".join(start.split(b"\n")[:2])


def _read(path: str, size: int = -1) -> bytes:
    try:
        with open_code(path) as file:
            return file.read(size)
    except OSError:
        return b""
