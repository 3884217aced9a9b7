"""Small objects that optimized code holds as constants."""

from itertools import chain, islice

from cellopt.runtime.originals import by_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any


@by_value
class Site:
    """What a guard expects. A copy in another process expects nothing, so there the plain path runs."""

    __slots__ = ("expected", "value")

    def __init__(self) -> None:
        self.expected: Any = self.__class__
        self.value: Any = None

    def __reduce__(self) -> "Any":
        return self.__class__, ()

    def keep(self, value: "Any", expected: "Any") -> "Any":
        if self.value is None:  # only once, or another thread could pair one's value with another's guard
            self.value, self.expected = value, expected
        return value


@by_value
class Opened:
    """Hands over an iterator without calling its `__iter__` again."""

    __slots__ = ("iterator",)

    def __init__(self, iterator: "Iterator[Any]") -> None:
        self.iterator = iterator

    def __iter__(self) -> "Iterator[Any]":
        return self.iterator


@by_value
def resumed(iterator: "Iterator[Any]") -> "Iterable[Any]":
    """The rest of `iterator`, on which `iter` may be called any number of times."""
    return islice(Opened(iterator), None)


@by_value
def missing() -> None:
    """Stands for an argument that was not given."""


HELPERS = {"Opened": Opened, "resumed": resumed, "missing": missing, "chain": chain, "function": missing.__class__}
