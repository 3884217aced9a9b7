"""Counts, in a few words. The hook uses these, so nothing is imported."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def describe_rewrites(modules: "Iterable[dict[str, int]]") -> str:
    """`modules` holds the count for each pass in each module."""
    changed = [counts for counts in modules if counts]
    if not changed:
        return "nothing was rewritten"
    passes = {name: sum(counts.get(name, 0) for counts in changed) for name in set().union(*changed)}
    details = ", ".join(f"{name} {count:,}" for name, count in sorted(passes.items(), key=lambda p: (-p[1], p[0])))
    return f"{counted(sum(passes.values()), 'rewrite')} in {counted(len(changed), 'module')} ({details})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
