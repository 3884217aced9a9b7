"""Calls of a C method with arguments that it does not take, whose message depends on how the call is compiled."""

import ast
from functools import cache

from cellopt.analysis.library import BUILTIN_TYPES, METHODS

# Before 3.13 no method of `deque` has its signature on record. These are those that no builtin type has.
DEQUE_ARGUMENTS = {"appendleft": (1,), "extendleft": (1,), "popleft": (0,), "rotate": (0, 1)}


def fails_on_builtin_types(call: ast.Call) -> bool:
    """It calls a method that they or `deque` have, with arguments that none of them takes."""
    name = getattr(call.func, "attr", "")
    if name not in METHODS or ast.Starred in map(type, call.args) or not all(word.arg for word in call.keywords):
        return False
    if name in DEQUE_ARGUMENTS:
        return bool(call.keywords) or len(call.args) not in DEQUE_ARGUMENTS[name]
    return _is_refused(name, len(call.args), tuple(word.arg or "" for word in call.keywords))


@cache
def _is_refused(method: str, count: int, keywords: tuple[str, ...]) -> bool:
    import inspect

    kinds = [kind for kind in BUILTIN_TYPES if hasattr(kind, method)]
    for kind in kinds:
        try:
            inspect.signature(getattr(kind, method)).bind(kind, *range(count), **dict.fromkeys(keywords))
        except TypeError:
            continue
        except ValueError:
            pass  # its signature is not on record
        return False
    return bool(kinds)
