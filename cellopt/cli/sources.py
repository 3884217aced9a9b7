"""From the files, folders and module names on a command line to source files. Nothing is imported."""

import argparse
import importlib.util
import os
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from cellopt.cli import SEARCH_PATH, Mistake
from cellopt.hook.settings import Settings


def add_paths(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    description = "a file, a folder or a module's name" + ("; by default the whole environment" if optional else "")
    parser.add_argument("paths", metavar="PATH", nargs="*" if optional else "+", help=description)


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


def environment() -> list[Path]:
    """Everything that can be imported, apart from the current folder."""
    from importlib.metadata import distributions

    places = [Path(os.path.abspath(folder)) for folder in SEARCH_PATH[1:] if os.path.isdir(folder)]
    for distribution in distributions():
        if '"editable"' in (distribution.read_text("direct_url.json") or ""):
            for name in (distribution.read_text("top_level.txt") or "").split():
                if spec := find_module(name):
                    places += map(Path, spec.submodule_search_locations or [str(spec.origin)])
    return places


def python_files(place: Path) -> Iterator[Path]:
    """Hidden folders, and environments inside a folder, are passed over."""
    if not place.is_dir():
        yield place
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in ("__pycache__", "site-packages")
            if not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        )
        paths = (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(os.path.isfile, paths)


def module_name(path: Path) -> str:
    """The name under which `path` would be imported."""
    root = path.parent
    while os.path.exists(root / "__init__.py") and root != root.parent:
        root = root.parent
    if root != Path.cwd():  # it may be in a namespace package
        importable = {os.path.abspath(folder) for folder in SEARCH_PATH[1:]}
        root = next((folder for folder in (root, *root.parents) if str(folder) in importable), root)
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def is_selected(path: Path, settings: Settings) -> bool:
    return settings.selects(module_name(path), str(path))


def select(places: Iterable[Path], settings: Settings) -> list[Path]:
    """The source files in `places` that these settings would optimize."""
    files = dict.fromkeys(file for place in places for file in python_files(place))
    return [file for file in files if is_selected(file, settings)]


def named_sources(names: list[str], settings: Settings) -> list[Path]:
    places = [place for name in names for place in locate(name)]
    if selected := select(places, settings):
        return selected
    first = next((file for place in places for file in python_files(place)), None)
    raise Mistake(f"{', '.join(names)}: {why_left_out(first, settings) if first else 'no Python files there'}")


def why_left_out(path: Path, settings: Settings) -> str:
    if not is_selected(path, Settings(stdlib=True)):
        return "cellopt does not optimize itself"
    if not is_selected(path, Settings(stdlib=settings.stdlib)):
        return "the standard library is optimized only with --stdlib"
    return "left out by --include or --exclude"


def shown(path: Path) -> str:
    """Relative to the current folder, if it is inside."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
