"""Each builtin that takes an iterator, written as Python. These are inlined, never called.

A global here is the interpreter's own object, which no program can patch. `items` is a stream. An item named `once` is
not stored, so it must be used once, before anything else that can be observed. A `result` is made just before
the loop that adds to it. `application` supplies the names below.
"""

from collections import deque
from collections.abc import Iterator
from functools import reduce
from typing import Any

from cellopt.runtime.helpers import drop_entry


def _intrinsic(*operands: Any) -> Any:
    """Replaced where it is called."""


given = _intrinsic  # `given(parameter)`: the call had that argument
append = add = put = _intrinsic  # `append(list, item)`, `add(set, item)` and `put(dict, pair)`
release = _intrinsic  # `release(item)`: the builtin no longer refers to it
moved = _intrinsic  # `moved(item)`: the item, which is released as it is read
opened = _intrinsic  # `opened(iterable)`: `iter(iterable)`, without a call where that is possible
empty_set = as_tuple = _intrinsic


class Trait:
    """A decorator that tells `consumers` something about a model."""

    def __call__(self, model: Any) -> Any:
        vars(model).setdefault("traits", set()).add(self)
        return model


def traits_of(model: Any) -> set[Trait]:
    return getattr(model, "traits", set())


gives_bool = Trait()
stops_early = Trait()  # it may leave items unread
takes_pairs = Trait()
raises_stop = Trait()  # without a `default`
passes_key_on = Trait()  # its `key` is called by C code, and so is not inlined
opens_last = Trait()  # it calls `iter` after its other arguments are evaluated, with the model `open_for_NAME`
can_be_remade = Trait()  # an adapter that can be made later, from its function and its iterator
calls_any_function = Trait()  # a callback that is not inlined runs as fast from a loop as from C
keeps_last_item = Trait()  # it holds an item until it has the next


@gives_bool
@stops_early
def any_(items: Any, /) -> Any:
    for once in items:
        if once:
            return True
    return False


@gives_bool
@stops_early
def all_(items: Any, /) -> Any:
    for once in items:
        if not once:
            return False
    return True


@stops_early
@raises_stop
def next_(items: Any, default: Any = None, /) -> Any:
    for once in items:
        return once
    if given(default):
        return default
    raise StopIteration


@gives_bool
@stops_early
def contains(wanted: Any, items: Any, /, *, __found: Any = None, __absent: Any = None) -> Any:
    for item in items:
        if item is wanted or item == wanted:
            return __found
        release(item)
    return __absent


def list_(items: Any, /) -> Any:
    result: Any = []
    for once in items:
        append(result, once)
    return result


def tuple_(items: Any, /) -> Any:
    result: Any = []
    for once in items:
        append(result, once)
    return as_tuple(moved(result))


def join(separator: Any, items: Any, /) -> Any:
    result: Any = []
    for once in items:
        append(result, once)
    return separator.join(result)


@passes_key_on
def sorted_(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    result: Any = []
    for once in items:
        append(result, once)
    if given(reverse):
        result.sort(key=key, reverse=reverse)
    elif given(key):
        result.sort(key=key)
    else:
        result.sort()
    return result


def extend(target: Any, items: Any, /) -> Any:
    for once in items:
        append(target, once)


def set_(items: Any, /) -> Any:
    result = empty_set()
    for once in items:
        add(result, once)
    return result


def update_set(target: Any, items: Any, /) -> Any:
    for once in items:
        add(target, once)


@takes_pairs
def dict_(items: Any, /) -> Any:
    result: Any = {}
    for once in items:
        put(result, once)
    return result


@takes_pairs
def update_dict(target: Any, items: Any, /) -> Any:
    for once in items:
        put(target, once)


def deque_(items: Any, /) -> Any:
    """Without `maxlen`: which keeps memory flat where this list would not."""
    result: Any = []
    for once in items:
        append(result, once)
    return deque(moved(result))


def extreme(items: Any, /, *, key: Any = None, default: Any = None, __smallest: Any = None) -> Any:
    best = top = found = None  # a test for None is one instruction, without which long inputs would lose
    for item in items:
        if key is None:
            if found is None:
                best = item
                found = True
            elif item < best if __smallest else item > best:
                best = item
        else:
            value = key(item)
            if found is None or (value < top if __smallest else value > top):
                best = item
                top = value
                found = True
            release(value)
        release(item)
    if found is not None:
        return best
    if given(default):
        return default
    return min(()) if __smallest else max(())


def exact_sum(items: Any, /, start: Any = 0) -> Any:
    """Where `sum` is plain addition: on 3.11, of items that are certainly integers, or onto a list or a tuple."""
    total = start
    for once in items:
        total = total + once
    return total


def count_true(items: Any, /, start: Any = 0) -> Any:
    """`sum` of what are certainly booleans."""
    total = start
    for once in items:
        if once:
            total += 1
    return total


def tally(items: Any, /, start: Any = 0) -> Any:
    """`sum` of literal integers, each with its own copy of the loop's body. A zero leaves nothing of that."""
    total = start
    for item in items:
        if item:
            total += item
    return total


def prod_(items: Any, /, *, start: Any = 1) -> Any:
    total = start
    for once in items:
        total = total * once
    return total


def open_for_reduce(iterable: Any, /) -> Any:
    try:
        return opened(iterable)
    except TypeError:
        pass
    return reduce(None, None)  # type: ignore[call-overload]  # for its own error


@opens_last
@keeps_last_item
@calls_any_function
def reduce_(function: Any, items: Any, initial: Any = None, /) -> Any:
    """`reduce` holds the arguments of one call until it has the next item."""
    if given(initial):
        total = initial
        for item in items:
            previous = total
            total = function(previous, item)
        return total
    total = found = None
    for item in items:
        if found is None:
            total = item
            found = True
        else:
            previous = total
            total = function(previous, item)
    if found is None:
        reduce(None, ())  # type: ignore[call-overload]
    return total


@can_be_remade
@calls_any_function
def map_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        try:
            value = function(item)
        except StopIteration:
            drop_entry()  # C code would have caught it
            return
        release(item)
        yield value
        release(value)


@can_be_remade
def filter_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        try:
            if not (item if function is None else function(item)):
                release(item)
                continue
        except StopIteration:
            drop_entry()  # C code would have caught it
            return
        yield item
        release(item)


@stops_early
def takewhile_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        try:
            if not function(item):
                release(item)
                return
        except StopIteration:
            drop_entry()  # C code would have caught it
            return
        yield item
        release(item)


@keeps_last_item
def enumerate_(items: Any, /, start: Any = 0) -> Iterator[Any]:
    start -= 1
    for item in items:
        start += 1
        yield start, item


# For each method, the types of receiver and their models. The first that fits is the one that the guard expects.
METHODS: dict[str, dict[type, Any]] = {
    "join": {str: join, bytes: join},
    "extend": {list: extend},
    "update": {dict: update_dict, set: update_set},
}
