"""Names for temporaries. Later statements use them again, since each local slot costs every call some time."""

from collections.abc import Callable, Container

Kind = tuple[str, bool]  # the hint, and whether the slot holds a cell


class Names:
    def __init__(self) -> None:
        self.spare: dict[Kind, list[str]] = {}
        self.taken: list[tuple[Kind, str]] = []

    def take(self, kind: Kind, fresh: Callable[[str], str]) -> str:
        spare = self.spare.get(kind)
        self.taken.append((kind, spare.pop() if spare else fresh(kind[0])))
        return self.taken[-1][1]

    def give_back(self, start: int, kept: Container[str]) -> None:
        """The statement that began when `start` names were taken is over."""
        for kind, name in self.taken[start:]:
            if name not in kept:
                self.spare.setdefault(kind, []).append(name)
        del self.taken[start:]
