"""Small objects that optimized code holds as constants."""

from itertools import chain, islice

from cellopt.runtime.originals import TYPE, by_value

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


@by_value
def arity(target: "Any", leading: int, reserved: "tuple[str, ...]") -> int:
    """How many arguments a wrapper must pass on to `target` after its own `leading` ones; -1 if that varies."""
    if TYPE(target) is not Function or target.__defaults__:
        return -1
    code = target.__code__
    if code.co_flags & PACKS or code.co_kwonlyargcount or {*code.co_varnames[leading : code.co_argcount]} & {*reserved}:
        return -1
    return code.co_argcount - leading


@by_value
def named_like(target: "Any", leading: int, own: int) -> "Any":
    """A decorator that names the parameters after a wrapper's `own`, so that it takes the keywords of `target`."""

    def rename(wrapper: "Any") -> "Any":
        code, wanted = wrapper.__code__, target.__code__
        names = code.co_varnames[:own] + wanted.co_varnames[leading : wanted.co_argcount]
        wrapper.__code__ = code.replace(co_varnames=names + code.co_varnames[code.co_argcount :])
        return wrapper

    return rename


Function = TYPE(missing)
PACKS = 0x04 | 0x08  # CO_VARARGS, CO_VARKEYWORDS
HELPERS = {helper.__name__: helper for helper in (Opened, resumed, missing, arity, named_like, chain, Function)}
