"""`@cellopt.optimize`: gives a function the code that the hook would have given it, from the same cache."""

import __future__

import _imp
import _warnings
import os
from _io import open_code

from cellopt.hook import SUPPORTED, is_observed
from cellopt.hook.loader import optimize_script, rewritten
from cellopt.integrations.counterparts import Counterparts, nested
from cellopt.options import Options
from cellopt.quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

# A closure's cells were filled by a plain owner, so passes that change what cells hold must stay off for it.
CHANGE_CELLS = frozenset(["constants", "lift", "slots"])
# By `id`, as equal code may come from different files. Holding the code keeps its `id` from being used again.
_answers: "dict[int, tuple[CodeType, CodeType | str]]" = {}
_sources: dict[tuple[str, bool], tuple[bytes | str, Counterparts]] = {}


def optimize_in_place(decorated: "Any") -> None:
    function = _innermost(decorated)
    code = function.__code__
    if is_observed() or code.co_filename in rewritten:  # the hook has dealt with it
        return
    if id(code) not in _answers:  # a nested function is decorated on every call of its owner
        _answers[id(code)] = code, _replacement(code, function.__globals__)
    answer = _answers[id(code)][1]
    if isinstance(answer, str):
        _warnings.warn(f"cellopt: {code.co_qualname} stays plain: {answer}", RuntimeWarning, 3)
    elif answer is not code:
        function.__code__ = answer
        if id(answer) not in _answers:  # decorating it again, or a function inside it, has nothing left to do
            _answers.update({id(done): (done, done) for done in nested(answer)})


def _innermost(decorated: "Any") -> "Any":
    """The function under `classmethod`, `property`, `functools.wraps` and their like."""
    function, seen = decorated, set()
    while id(function) not in seen:
        seen.add(id(function))
        for attribute in "__wrapped__", "__func__", "fget":
            if (inner := getattr(function, attribute, None)) is not None:
                function = inner
                break
    if type(function) is not type(_innermost):
        raise TypeError(f"cellopt.optimize takes a function or a method written in Python, not {decorated!r}")
    return function


def _replacement(code: "CodeType", namespace: "dict[str, Any]") -> "CodeType | str":
    """The optimized code, or why there is none."""
    if not SUPPORTED:
        return "cellopt needs CPython 3.11 to 3.15"
    path = code.co_filename
    if not (source := _read(path, namespace)):
        return f"its source, {path}, is missing"
    try:
        found = _counterparts(source, code, namespace)
    except (SyntaxError, ValueError):
        found = None
    if not found or code not in found.written:
        return f"its source, {path}, no longer matches its code"
    return found.of(code) or "it cannot be optimized apart from the function around it; decorate that one"


def _read(path: str, namespace: "dict[str, Any]") -> bytes | str:
    try:
        with open_code(os.path.abspath(path)) as file:
            return file.read()
    except OSError:
        import linecache  # knows the sources of cells and of zipped modules

        return "".join(linecache.getlines(path, namespace))


def _counterparts(source: bytes | str, code: "CodeType", namespace: "dict[str, Any]") -> Counterparts:
    path, has_cells = key = code.co_filename, bool(set(code.co_freevars) - {"__class__"})
    if key in _sources and _sources[key][0] == source:
        return _sources[key][1]
    options = Options(CHANGE_CELLS if has_cells else frozenset())
    if isinstance(source, str):
        from cellopt.integrations import cells

        flags = code.co_flags & __future__.annotations.compiler_flag
        found = cells.counterparts(source, path, flags, namespace, options)
    else:
        plain = compile_quietly(source, 0)
        _imp._fix_co_filename(plain, path)  # type: ignore[attr-defined]
        found = Counterparts(plain, optimize_script(source, path, options, lambda: plain), [plain])
        rewritten.pop(path, None)  # the module itself runs plain
    _sources[key] = source, found
    return found
