"""Small objects that optimized code finds in the runtime."""

from _weakref import ref
from sys import _getframe, exception, hexversion

from cellopt.runtime.originals import TYPE, original
from cellopt.runtime.unwinding import Cell, get_traceback, with_traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Opened:
    """Hands over an iterator without calling its `__iter__` again, and stands for the `iterable` that it came from."""

    __slots__ = ("iterable", "iterator")

    def __init__(self, iterator: "Iterator[Any]", iterable: object = None) -> None:
        self.iterator, self.iterable = iterator, iterable

    def __iter__(self) -> "Iterator[Any]":
        return self.iterator


def delegate(iterable: "Any") -> "Iterator[Any]":
    """Stands for the `yield from` of a fused generator: dropping it closes the iterator. Tracebacks do not show it."""
    try:
        yield from iterable
    except:
        drop_entry()
        raise


def drop_entry() -> None:
    """The error that is being handled loses its newest entry, which is for a frame that plain Python does not have."""
    if newest := get_traceback(exception()):
        with_traceback(exception(), newest.tb_next)


def remade(recipe: "Any", namespace: "Any" = None) -> "Iterator[Any]":
    """The `map` or `filter` that a variable would hold, for the frame of a traceback.

    `recipe` is the builtin's name, the lambda's code, the iterator or the recipe of that, and the captured values.
    """
    name, code, items, *values = recipe
    namespace = namespace or _getframe(1).f_globals
    function = Function(code, namespace, None, None, (*MAP(Cell, values),) or None)
    return original(name)(function, remade(items, namespace) if TYPE(items) is TYPE(recipe) else Opened(items))


_shared: "dict[str, Any]" = {}


def shared(site: str, code: "Any", namespace: "Any") -> "Any":
    """The one function that a `def` which captures nothing has made for these globals, or None."""
    function = _shared[site]() if site in _shared else None
    return function if function and function.__code__ is code and function.__globals__ is namespace else None


def share(site: str, function: "Any") -> None:
    """A strong reference would keep the function's globals for ever, so a cycle holds it until the next collection."""
    _shared[site] = ref(function)
    cycle: list[Any] = [function]
    cycle.append(cycle)


def arity(target: "Any", leading: int, reserved: "tuple[str, ...]") -> int:
    """How many arguments a wrapper must pass on to `target` after its own `leading` ones; -1 if that varies."""
    if TYPE(target) is not Function or target.__defaults__:
        return -1
    code = target.__code__
    if code.co_flags & PACKS or code.co_kwonlyargcount or {*code.co_varnames[leading : code.co_argcount]} & {*reserved}:
        return -1
    return code.co_argcount - leading


def _made_afresh(code: "Any", model: "Any") -> "Any":
    """A function with the cells of `model`. From 3.13, calls are specialised only to what a `def` or `lambda` made."""
    cells = model.__closure__ or ()
    makers, count = _makers, cells.__len__()
    if count not in makers:
        names = "".join([f"cell{index:03}," for index in RANGE(count)])
        found = COMPILE(f"lambda {names}: lambda: lambda: ({names})", "<cellopt>", "eval")
        for _ in "outer", "maker":
            [found] = [constant for constant in found.co_consts if TYPE(constant) is TYPE(code)]
        makers[count] = found
    constants = [code if TYPE(constant) is TYPE(code) else constant for constant in makers[count].co_consts]
    return Function(makers[count].replace(co_consts=(*constants,)), model.__globals__, None, None, cells or None)()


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


_makers: "dict[int, Any]" = {}
Function, RANGE, COMPILE = TYPE(remade), original("range"), original("compile")
MAP = original("map")
PACKS = 0x04 | 0x08  # CO_VARARGS, CO_VARKEYWORDS
HELPERS: "dict[str, Any]" = {
    **{helper.__name__: helper for helper in (Opened, delegate, drop_entry, remade, shared, share, arity, named_like)},
    "function": Function,
    "method": TYPE(remade.__get__(0)),
}
