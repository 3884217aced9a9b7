"""Small objects that optimized code holds as constants."""

from _weakref import ref
from itertools import chain, islice
from sys import hexversion

from cellopt.runtime.originals import TYPE, by_value, original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


@by_value
class Site:
    """What a guard expects. A copy in another process expects nothing, so there the plain path runs."""

    __slots__ = ("expected", "shared", "value")

    def __init__(self) -> None:
        self.expected: Any = self.__class__
        self.value: Any = None
        self.shared: Any = None.__class__  # called, it gives None, like a dead reference

    def __reduce__(self) -> "Any":
        return self.__class__, ()

    def table(self) -> "dict[Any, Any]":
        if self.value is None:
            self.value = {}
        return self.value

    def share(self, function: "Any") -> None:
        """The collector cannot see into code, so a strong reference would keep the function's globals for ever."""
        if self.shared() is None:
            self.shared = ref(function)
            until_next_collection: list[Any] = [function]
            until_next_collection.append(until_next_collection)


@by_value
class Opened:
    """Hands over an iterator without calling its `__iter__` again."""

    __slots__ = ("iterator",)

    def __init__(self, iterator: "Iterator[Any]") -> None:
        self.iterator = iterator

    def __iter__(self) -> "Iterator[Any]":
        return self.iterator


@by_value
def cut(items: "list[Any]", before: int, after: int) -> "tuple[Any, ...]":
    """What `a, *b, c = items` assigns, with `items` itself cut down to `b`."""
    end = items.__len__() - after
    first, last = items[:before], items[end:]
    del items[end:], items[:before]
    return *first, items, *last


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
def _made_afresh(code: "Any", model: "Any") -> "Any":
    """A function with the cells of `model`. From 3.13, calls are specialised only to what a `def` or `lambda` made."""
    cells = model.__closure__ or ()
    makers, count = MAKERS.table(), cells.__len__()
    if count not in makers:
        names = "".join([f"cell{index:03}," for index in RANGE(count)])
        found = COMPILE(f"lambda {names}: lambda: lambda: ({names})", "<cellopt>", "eval")
        for _ in "outer", "maker":
            [found] = [constant for constant in found.co_consts if TYPE(constant) is TYPE(code)]
        makers[count] = found
    constants = [code if TYPE(constant) is TYPE(code) else constant for constant in makers[count].co_consts]
    return Function(makers[count].replace(co_consts=(*constants,)), model.__globals__, None, None, cells or None)()


@by_value
def named_like(target: "Any", leading: int, own: int) -> "Any":
    """A decorator that names the parameters after a wrapper's `own`, so that it takes the keywords of `target`."""

    def rename(wrapper: "Any") -> "Any":
        code, wanted = wrapper.__code__, target.__code__
        names = code.co_varnames[:own] + wanted.co_varnames[leading : wanted.co_argcount]
        renamed = _made_afresh(code.replace(co_varnames=names + code.co_varnames[code.co_argcount :]), wrapper)
        annotations = "__annotate__" if hexversion >= 0x030E0000 else "__annotations__"
        renamed.__setattr__(annotations, wrapper.__getattribute__(annotations))
        return renamed

    return rename


MAKERS = Site()
Function, Method, RANGE, COMPILE = TYPE(missing), TYPE(MAKERS.table), original("range"), original("compile")
PACKS = 0x04 | 0x08  # CO_VARARGS, CO_VARKEYWORDS
HELPERS = {
    helper.__name__: helper for helper in (Opened, islice, cut, missing, arity, named_like, chain, Function, Method)
}
