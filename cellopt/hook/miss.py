"""What happens when the cache has no entry: optimize, report, store.

The functions that return an `Answer` are for use inside `isolation.exclusively`, and raise `Unavailable`.
"""

import marshal
import sys
from time import monotonic

from cellopt.hook import VERSION, borrowing, switch, warn
from cellopt.hook.cache import Entry
from cellopt.hook.codes import set_constants
from cellopt.hook.isolation import Unavailable, raise_if_interruption
from cellopt.hook.loader import has_functions, has_loops
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import IMPORT, MAIN, SHELL, Options, Variant
from cellopt.quiet import Silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

__builtins__ = BUILTINS

PATIENCE = 1.0  # seconds of optimizing before a terminal is told why the program is slow to start
FIRST_RUN = "cellopt: optimizing modules; later runs will load them from the cache\n"
NOT_CACHED = "cellopt: optimizing modules, but cannot cache them here; `cellopt build` does it ahead of time\n"

_seconds_spent = 0.0
_has_told = False
_optimizer: "Any" = None  # the module `cellopt.hook.optimizer`, which is parked like all that is borrowed
_heat: "Any" = None  # the same for `cellopt.toplevel.heat`


class Answer:
    """The payload of an entry is marshalled: code, rewrites by pass, whether cached code differs from fresh, the code
    with its top level rewritten too or else None, and whether the main program would have got more than that.

    There is none if the optimizer failed as a whole.
    """

    def __init__(self) -> None:
        self.payload: bytes | None = None
        self.failures: list[tuple[str, int, str]] = []
        self.is_complete = True  # False if another process could have done better, so that this is not to be cached
        self.started = monotonic()


def for_module(source: bytes, path: str, variant: Variant, runner: str, fresh: "CodeType | None") -> Answer:
    """`fresh` is what `source` compiles to, if that is at hand."""
    # Whether compiling it warned is not known then. That only costs a compile where Python would make one too.
    return for_code(source, fresh, variant, runner, True) if fresh else for_script(source, path, variant, runner)


def for_script(source: bytes | str, path: str, variant: Variant, runner: str = MAIN) -> Answer:
    try:
        with Silence() as silence:
            plain = compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise_if_interruption(error)
        raise Unavailable("its source does not compile") from None
    return for_code(source, plain, variant, runner, silence.has_warned or bool(set_constants(plain)))


def for_code(
    source: bytes | str, plain: "CodeType", variant: Variant, runner: str, compiling_shows: bool = False
) -> Answer:
    answer = Answer()
    code, top_level = plain, None
    counts: dict[str, int] = {}
    try:
        if (
            runner == SHELL
            or has_functions(plain)
            or has_loops(plain)
            and borrowing.call(lambda: _is_hot(plain, runner))
        ):
            code, top_level, counts = borrowing.call(lambda: _optimize(source, plain, variant, runner, answer))
        lacks_main_block = runner == IMPORT and "__main__" in filter(str.__instancecheck__, plain.co_consts)
        answer.payload = marshal.dumps((code, counts, compiling_shows, top_level, lacks_main_block))
    except (ImportError, OSError, MemoryError, RecursionError):
        raise  # the state of the process, and no fault of ours
    except Exception as error:
        raise_if_interruption(error)
        answer.failures.append(("<module>", 1, f"{type(error).__name__}: {error}"))
    return answer


def _is_hot(plain: "CodeType", runner: str) -> bool:
    """This is much quicker to load than the optimizer."""
    global _heat
    if not _heat:
        import cellopt.toplevel.heat as _heat
    return bool(_heat.heat_of(plain, (), (), runner != IMPORT).loops)


def _optimize(
    source: bytes | str, plain: "CodeType", variant: Variant, runner: str, answer: Answer
) -> "tuple[Any, Any, dict[str, int]]":
    global _optimizer
    if not _optimizer:
        import cellopt.hook.optimizer as _optimizer
    options = Options(frozenset(variant[0]), variant[1])
    try:
        outcome = _optimizer.optimize(source, plain, options, runner)
        answer.is_complete = not outcome.ran_out_of_stack
    except (Unavailable, ImportError) as error:
        if isinstance(error, ImportError):
            raise_if_interruption(error)
        # Only the entry fold loads a library of its own, which the application may shadow with its `bytecode.py`.
        options = Options(options.disable | {"entry"}, options.rewrite_signatures)
        outcome = _optimizer.optimize(source, plain, options, runner)
        answer.is_complete = False
    answer.failures += outcome.failures
    return outcome.code, outcome.top_level, outcome.counts


def conclude(answer: Answer, path: str, entry: Entry | None) -> None:
    """Report the failures of `answer`, and cache it."""
    report(path, answer.failures)
    if entry and answer.payload:
        is_cached = answer.is_complete and not sys.dont_write_bytecode and entry.write(answer.payload)
        _tell_terminal(monotonic() - answer.started, is_cached)


def fill_cache(path: str, options: Options) -> dict[str, int] | None:
    """Write the entry for one file ahead of time, whatever `-B` says. Returns its rewrites by pass.

    None means that the file does not compile or that the optimizer failed; `OSError`, that it cannot be read or that
    its entry cannot be written.
    """
    entry = Entry(os.path.abspath(path), options.variant)
    payload: bytes | memoryview | None = entry.read(private=False)
    if not payload or marshal.loads(payload)[4]:
        try:
            answer = for_script(entry.source, entry.source_path, options.variant)
        except (Unavailable, MemoryError, RecursionError):
            return None
        report(path, answer.failures)
        if not (payload := answer.payload):
            return None
        entry.write_shared(payload)
    return marshal.loads(payload)[1]


def report(path: str, failures: list[tuple[str, int, str]]) -> None:
    """One warning for all the functions of a module on which a pass failed."""
    if not failures:
        return
    details = "".join(f"\n  {path}:{line}: {function}: {error}" for function, line, error in failures)
    message = (
        "a pass failed, so this code stays plain. Please report it, with the source of the function, "
        f"as a bug in cellopt {VERSION} on Python {sys.version.split()[0]}:{details}"
    )
    if switch("CELLOPT_STRICT"):
        raise RuntimeError(f"cellopt: {message}")
    warn(message)


def _tell_terminal(seconds: float, cached: bool) -> None:
    global _seconds_spent, _has_told
    _seconds_spent += seconds
    if _seconds_spent > PATIENCE and not _has_told:
        _has_told = True
        if os.isatty(2):
            os.write(2, (FIRST_RUN if cached else NOT_CACHED).encode())
