"""Guesses from their text which modules of a package will miss the cache next. A wrong guess only wastes time."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cellopt.hook.cache import Entry
from cellopt.worker.answer import Request

# Unindented, so that it runs whenever the module does.
IMPORT = re.compile(rb"^(?:from +(\.*)([\w.]*) +import *(\([^()]*\)|.*)|import +([\w.]+))", re.MULTILINE)


class Forecast:
    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.pending: list[tuple[Request, Iterator[str]]] = []  # modules being imported, and what they have left

    def note(self, request: Request) -> None:
        """This module is being imported."""
        source, path, _, level = request
        # This process runs without `-O`, and would look in the wrong cache.
        if path not in self.seen and isinstance(source, bytes) and not level:
            self.seen.add(path)
            self.pending.append((request, imported_files(source, Path(path))))

    def next(self) -> Request | None:
        """Depth first, as imports run."""
        while self.pending:
            (_, _, variant, level), paths = self.pending[-1]
            path = next((path for path in paths if path not in self.seen), None)
            if path is None:
                self.pending.pop()
                continue
            try:
                entry = Entry(path, variant)
                if not entry.read():
                    self.note(request := (entry.source, path, variant, level))
                    return request
            except OSError:
                pass
            self.seen.add(path)
        return None


def imported_files(source: bytes, path: Path) -> Iterator[str]:
    """The files of its own top-level package that the module at `path` imports."""
    packages = []  # innermost first
    for folder in path.parents:
        if not os.path.isfile(folder / "__init__.py"):
            break
        packages.append(folder)
    for match in IMPORT.finditer(source) if packages else ():
        dots, module, names, whole = (part.decode("latin-1") for part in match.groups(b""))
        steps = re.findall(r"\w+", module or whole)
        if 0 < len(dots) <= len(packages):
            place = str(packages[len(dots) - 1])
        elif not dots and steps[:1] == [packages[-1].name]:
            place = str(packages[-1].parent)
        else:
            continue
        for step in steps:
            place = os.path.join(place, step)
            yield from _source_at(place)
        for name in re.findall(r"\w+", names) if os.path.isdir(place) else ():
            yield from _source_at(os.path.join(place, name))


def _source_at(place: str) -> list[str]:
    return [path for path in (os.path.join(place, "__init__.py"), place + ".py") if os.path.isfile(path)][:1]
