"""What optimized code needs while it runs: the attributes of one object, `builtins.__cellopt__`."""

import _functools  # type: ignore[import-not-found]  # noqa: F401
import builtins
import itertools  # noqa: F401

from cellopt.runtime import helpers, unwinding
from cellopt.runtime.known import ROWS
from cellopt.runtime.originals import MODULE, is_original, original

_AWAITED = {known.name: known for known in ROWS if not known.is_loaded}


def adopt(name: str, candidate: object) -> bool:
    """Expect `candidate` from now on, if it is the real `name` of a module that the runtime does not import."""
    try:
        is_real = is_original(candidate, name, _AWAITED[name].defined_in)
    except RECURSION_ERROR:  # the call as written may still have room
        return False
    if is_real:
        Runtime.__dict__[name].__set__(_runtime, candidate)
    return is_real


RECURSION_ERROR = original("RecursionError")
# Besides the known callables: what guards compare types with, and what models call.
OTHERS = "StopIteration TypeError globals iter len str type"
NAMES = {
    **{known.name: original(known.name, known.defined_in) for known in ROWS if known.is_loaded},
    **_AWAITED,  # until it is adopted, each has its row in its place, which no program calls
    **{name: original(name) for name in OTHERS.split()},
    **helpers.HELPERS,
    "unwind": unwinding.unwind,
    "adopt": adopt,
    "module": MODULE,
    "is_on": True,
}


class Runtime:
    """Has slots and no `__getattr__`, so that the interpreter specialises each lookup."""

    __slots__ = (*NAMES,)

    def __reduce__(self) -> tuple[object, ...]:
        """dill pickles the builtins that a function names. A worker without cellopt gets None, and guards fail."""
        return original("eval"), ("getattr(__import__('builtins'), '__cellopt__', None)", {})


_runtime = Runtime()
for _name in NAMES:
    Runtime.__dict__[_name].__set__(_runtime, NAMES[_name])


def switch_on() -> None:
    """Until this is called, optimized code takes its fallbacks."""
    builtins.__cellopt__ = _runtime  # type: ignore[attr-defined]
