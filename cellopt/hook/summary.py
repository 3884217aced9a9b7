"""What `--verbose` prints at exit."""

import atexit
import sys

from cellopt.hook import places, project
from cellopt.hook.loader import CACHED, OPTIMIZED, outcomes, rewritten
from cellopt.hook.patterns import covers
from cellopt.hook.unpatched import BUILTINS
from cellopt.wording import counted, describe_rewrites

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cellopt.hook.settings import Settings

__builtins__ = BUILTINS

_settings: "list[Settings]" = []


def print_at_exit(settings: "list[Settings]") -> None:
    """`settings` are all those in force, of which one at least is verbose."""
    if not _settings:
        atexit.register(_print)
    _settings[:] = settings


def _print() -> None:
    if sys.stderr and not sys.stderr.closed:
        sys.stderr.write("".join(f"cellopt: {line}\n" for line in _lines()))


def _lines() -> "Iterator[str]":
    for path in dict.fromkeys(settings.project for settings in _settings if settings.project):
        yield f"settings from {path}"
    for path in dict.fromkeys(project.untrusted):
        yield f"ignored {path}: somebody else could have written it"
    plain: dict[str, dict[str, None]] = {}
    for path, (name, outcome) in list(outcomes.items()):
        if outcome in (OPTIMIZED, CACHED):
            counts = rewritten.get(path, {})
            yield f"{outcome}: {name}: {counted(sum(counts.values()), 'rewrite')}"
        else:  # a library is named once, not with each of its modules
            plain.setdefault(outcome, {})[name.partition(".")[0] if places.library_root(path) else name] = None
    for reason, names in plain.items():
        is_stdlib = names.keys() <= sys.stdlib_module_names and len(names) > 3
        yield f"stayed plain: {counted(len(names), 'module') if is_stdlib else ', '.join(sorted(names))}: {reason}"
    yield from _unmatched()
    yield describe_rewrites(rewritten.values())


def _unmatched() -> "Iterator[str]":
    seen = [(name, path) for path, (name, _) in outcomes.items()] + [(name, "") for name in sys.modules]
    for option in "packages", "include", "exclude":
        for pattern in dict.fromkeys(pattern for settings in _settings for pattern in getattr(settings, option)):
            if not any(covers((pattern,), name, path) for name, path in seen):
                yield f"--{option} {pattern} matched nothing"
