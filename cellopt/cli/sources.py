"""From the files, folders and module names on a command line to source files. Nothing is imported."""

import argparse
import importlib.util
import os
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from cellopt.cli import SEARCH_PATH, Mistake
from cellopt.hook import places
from cellopt.hook.cache import ENVIRONMENT_FOLDER
from cellopt.hook.settings import Settings


def add_paths(parser: argparse.ArgumentParser, default: str = "") -> None:
    description = "a file, a folder or a module's name" + (default and f"; by default {default}")
    parser.add_argument("paths", metavar="PATH", nargs="*" if default else "+", help=description)


def find_module(name: str) -> ModuleSpec | None:
    top, *rest = name.split(".")
    if not all(part and os.sep not in part for part in (top, *rest)) or top == "__main__":
        return None
    spec = PathFinder.find_spec(top, SEARCH_PATH) or importlib.util.find_spec(top)  # editable installs have finders
    for part in rest:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    return spec


def locate(name: str) -> list[Path]:
    """The file or the folders that `name` stands for."""
    if os.path.exists(name):
        return [Path(os.path.abspath(name))]
    if not (spec := find_module(name)):
        raise Mistake(f"{name}: no such file, folder or module")
    if spec.submodule_search_locations:
        return [Path(os.path.abspath(folder)) for folder in spec.submodule_search_locations]
    if not (spec.origin or "").endswith(".py"):
        raise Mistake(f"{name}: this module has no Python source")
    return [Path(os.path.abspath(str(spec.origin)))]


def environment(settings: Settings) -> list[Path]:
    """Everything that can be imported: the project, the folders of the search path, and editable installs."""
    from importlib.metadata import distributions

    found = [Path(os.path.abspath(folder)) for folder in SEARCH_PATH[1:] if os.path.isdir(folder)]
    project = Path(settings.project).parent if settings.project else Path.cwd()
    # An image is often built from `/`, and neither that nor a home is a project.
    if settings.project or project not in (project.parent, Path(os.path.expanduser("~"))):
        found.append(project)
    for distribution in distributions():
        if '"editable"' in (distribution.read_text("direct_url.json") or ""):
            for name in (distribution.read_text("top_level.txt") or "").split():
                if spec := find_module(name):
                    found += map(Path, spec.submodule_search_locations or [str(spec.origin)])
    return found


def python_files(place: Path) -> Iterator[Path]:
    """Hidden folders, and environments inside a folder, are passed over."""
    if not place.is_dir():
        yield place
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in ("__pycache__", ENVIRONMENT_FOLDER, *places.SITE_NAMES)
            if not any(os.path.exists(os.path.join(folder, name, mark)) for mark in ("pyvenv.cfg", "conda-meta"))
        )
        paths = (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(os.path.isfile, paths)


def module_name(path: Path) -> str:
    """The name under which `path` would be imported."""
    if library := places.library_root(str(path)):
        return ".".join(path.relative_to(library).with_suffix("").parts).removesuffix(".__init__")
    root = path.parent
    while os.path.exists(root / "__init__.py") and root != root.parent:
        root = root.parent
    if root != Path.cwd():  # it may be in a namespace package
        importable = {os.path.abspath(folder) for folder in SEARCH_PATH[1:]}
        root = next((folder for folder in (root, *root.parents) if str(folder) in importable), root)
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def is_selected(path: Path, settings: Settings) -> bool:
    return settings.selects(module_name(path), str(path))


def why_left_out(path: Path, settings: Settings) -> str:
    """Why a run with these settings would not optimize `path`. Empty if it would."""
    return settings.why_left_out(module_name(path), str(path)) or ""


def chosen_sources(settings: Settings) -> list[Path]:
    """The source files that a run with these settings could optimize."""
    files = dict.fromkeys(file for place in environment(settings) for file in python_files(place))
    return [file for file in files if is_selected(file, settings)]


def named_sources(names: list[str], settings: Settings) -> list[Path]:
    """What is named is always chosen. Inside a folder, `include` and `exclude` narrow, unless they leave nothing."""
    anywhere = Settings(include=settings.include or ["*"], exclude=settings.exclude, stdlib=True)
    chosen: list[Path] = []
    for name in names:
        files = [file for place in locate(name) for file in python_files(place)]
        chosen += [file for file in files if is_selected(file, anywhere) or is_selected(file, settings)] or files
    if not chosen:
        raise Mistake(f"{', '.join(names)}: no Python files there")
    return list(dict.fromkeys(chosen))


def shown(path: Path) -> str:
    """Relative to the current folder, if it is inside."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
