"""Counts, in a few words."""

from collections import Counter
from collections.abc import Iterable


def describe_rewrites(modules: Iterable[dict[str, int]]) -> str:
    """`modules` holds the count for each pass in each module."""
    changed = [Counter(counts) for counts in modules if counts]
    if not changed:
        return "nothing was rewritten"
    passes = sum(changed, Counter[str]())
    details = ", ".join(f"{name} {count:,}" for name, count in sorted(passes.items(), key=lambda p: (-p[1], p[0])))
    return f"{counted(passes.total(), 'rewrite')} in {counted(len(changed), 'module')} ({details})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
