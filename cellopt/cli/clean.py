"""Remove cellopt's cache files for these sources, and nothing else.

That includes the files of other options and Python versions, of deleted sources, and in the per-user cache.
A folder that this leaves empty is removed too.
"""

import argparse
import glob
import os
import re
import sys
from collections.abc import Iterator
from importlib.util import cache_from_source
from pathlib import Path

from cellopt.cli import SEARCH_PATH, sources
from cellopt.cli.output import err, out
from cellopt.hook.cache import MARK, private_folder, private_prefix, shared_folder
from cellopt.hook.places import SITE_NAMES
from cellopt.hook.settings import Settings
from cellopt.wording import counted

# An entry's name, and the suffix that it has while it is being written.
ENTRY = re.compile(rf"(?P<stem>.*)cpython-\d+(\.opt-\d+)?{re.escape(MARK)}[0-9a-f]{{8}}\.pyc(\.[0-9a-f]{{12}})?", re.S)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser, default="the project and the whole environment")


def main(arguments: argparse.Namespace) -> int:
    places = [place for name in arguments.paths for place in sources.locate(name)]
    places = places or sources.environment(arguments.settings)
    # Only flags narrow it, so that what was cached under an earlier `pyproject.toml` goes too.
    settings = Settings(include=arguments.include or ["*"], exclude=arguments.exclude, stdlib=True)
    # A script is cached under its real path, and a module under the one it was imported by.
    places += [place.resolve() for place in places]
    entries = {os.path.realpath(entry.parent) + os.sep + entry.name for entry in _entries(set(places), settings)}
    kept = {Path(folder).resolve() for folder in [*SEARCH_PATH, sys.pycache_prefix or "", f"{private_folder()}/.."]}
    removed = 0
    for entry in sorted(entries):
        try:
            Path(entry).unlink(missing_ok=True)
            removed += 1
            _remove_if_empty(Path(entry).parent, kept)
        except OSError as error:
            err.print(f"{sources.shown(Path(entry))}: cannot be removed: {error.strerror}")
    out.print(f"Removed {counted(removed, 'cache file')}.")
    return int(removed < len(entries))


def _remove_if_empty(folder: Path, kept: set[Path]) -> None:
    """What is left of an uninstalled package could otherwise be imported, as an empty one."""
    for emptied in folder, *folder.parents:
        if emptied in kept or any(emptied.iterdir()) or not os.access(emptied.parent, os.W_OK):
            break
        emptied.rmdir()


def _entries(places: set[Path], settings: Settings) -> Iterator[Path]:
    for place in places:
        if place.is_dir():
            found = [pair for folder in _source_folders(place) for pair in _entries_of_folder(folder)]
        else:
            own = os.path.basename(cache_from_source(str(place))).rpartition(str(sys.implementation.cache_tag))[0]
            found = [(entry, stem) for entry, stem in _entries_of_folder(str(place.parent)) if stem.name == own]
        yield from (entry for entry, stem in found if sources.is_selected(Path(f"{stem}py"), settings))


def _source_folders(place: Path) -> set[str]:
    """The folders in `place`, and those that are gone but still have entries somewhere else."""
    folders = {folder for folder, _, _ in os.walk(place)}
    for top in {str(place), *(folder for folder in folders if os.path.basename(folder) in SITE_NAMES)}:
        if os.path.basename(mirror := shared_folder(top)) != "__pycache__":
            folders |= {top + folder.removeprefix(mirror) for folder, _, _ in os.walk(mirror)}
    return folders


def _entries_of_folder(folder: str) -> Iterator[tuple[Path, Path]]:
    """Each entry for a source in `folder`, with the path of that source up to its last dot."""
    shared = {os.path.join(folder, "__pycache__"), shared_folder(folder)}
    for prefix in [*(place + os.sep for place in shared), private_prefix(folder)]:
        for path in glob.iglob(f"{glob.escape(prefix)}*{MARK}*", include_hidden=True):
            if match := ENTRY.fullmatch(path.removeprefix(prefix)):
                yield Path(path), Path(folder, match["stem"])
