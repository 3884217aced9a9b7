"""Remove cellopt's cache files for these sources, and nothing else.

That includes the files of other options and Python versions, of deleted sources, and in the per-user cache.
"""

import argparse
import glob
import os
import re
import sys
from collections.abc import Iterator
from importlib.util import cache_from_source
from pathlib import Path

from cellopt.cli import sources
from cellopt.cli.output import err, out
from cellopt.hook.cache import MARK, private_prefix
from cellopt.hook.settings import Settings
from cellopt.wording import counted

# An entry's name, and the suffix that it has while it is being written.
ENTRY = re.compile(rf"(?P<stem>.*)cpython-\d+(\.opt-\d+)?{re.escape(MARK)}[0-9a-f]{{8}}\.pyc(\.[0-9a-f]{{12}})?", re.S)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser, optional=True)


def main(arguments: argparse.Namespace) -> int:
    places = [place for name in arguments.paths for place in sources.locate(name)] or sources.environment()
    settings = Settings(arguments.include, arguments.exclude, stdlib=True)
    # A script is cached under its real path, and a module under the one it was imported by.
    places += [place.resolve() for place in places]
    entries = {os.path.realpath(entry.parent) + os.sep + entry.name for entry in _entries(set(places), settings)}
    removed = 0
    for entry in sorted(entries):
        try:
            Path(entry).unlink(missing_ok=True)
            removed += 1
        except OSError as error:
            err.print(f"{sources.shown(Path(entry))}: cannot be removed: {error.strerror}")
    out.print(f"Removed {counted(removed, 'cache file')}.")
    return int(removed < len(entries))


def _entries(places: set[Path], settings: Settings) -> Iterator[Path]:
    for place in places:
        if place.is_dir():
            found = [pair for folder, _, _ in os.walk(place) for pair in _entries_of_folder(folder)]
        else:
            own = os.path.basename(cache_from_source(str(place))).rpartition(str(sys.implementation.cache_tag))[0]
            found = [(entry, stem) for entry, stem in _entries_of_folder(str(place.parent)) if stem.name == own]
        yield from (entry for entry, stem in found if sources.is_selected(Path(f"{stem}py"), settings))


def _entries_of_folder(folder: str) -> Iterator[tuple[Path, Path]]:
    """Each entry for a source in `folder`, with the path of that source up to its last dot."""
    shared = {os.path.join(folder, "__pycache__"), os.path.dirname(cache_from_source(os.path.join(folder, "any.py")))}
    for prefix in [*(place + os.sep for place in shared), private_prefix(folder)]:
        for path in glob.iglob(f"{glob.escape(prefix)}*{MARK}*", include_hidden=True):
            if match := ENTRY.fullmatch(path.removeprefix(prefix)):
                yield Path(path), Path(folder, match["stem"])
