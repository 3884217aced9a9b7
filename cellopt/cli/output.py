"""The terminal. Text goes out as it is: names from the user's code are never read as markup."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.segment import Segment, Segments

Item = TypeVar("Item")

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1), flush=True)


def print_verbatim(lines: Iterable[tuple[str, str]]) -> None:
    """Lines, each with its style. A `Text` would turn their tabs into spaces."""
    out.print(Segments(part for text, style in lines for part in (Segment(text, out.get_style(style)), Segment.line())))


def with_progress(items: Iterable[Item], total: int, activity: str) -> Iterator[Item]:
    """`items`, with a bar that shows on a terminal while they arrive."""
    yield from track(items, activity, total, console=err, transient=True) if err.file.isatty() else items
