"""`@cellopt.optimize`: gives a function the code that the hook would have given it, from the same cache."""

import __future__

import _warnings

from cellopt.hook import activation, is_observed, is_switched_off
from cellopt.hook.cache import read_file
from cellopt.hook.codes import nested, with_sets_of
from cellopt.hook.loader import outcomes, rewritten, script_code
from cellopt.hook.settings import Settings
from cellopt.hook.unpatched import os
from cellopt.integrations.counterparts import Counterparts, options_for_functions
from cellopt.options import MODULE_CALLS
from cellopt.quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

# A closure's cells were filled by a plain owner, so passes that change what cells hold must stay off for it.
CHANGE_CELLS = frozenset(["constants", "defaults", "lift", "slots"])
# By `id`, as equal code may come from different files. Holding the code keeps its `id` from being used again.
_answers: "dict[int, tuple[CodeType, CodeType | str]]" = {}
_sources: dict[tuple[str, frozenset[str]], tuple[bytes | str, Counterparts]] = {}
_settings: dict[bool, Settings | None] = {}  # for the user's own code, and for installed packages
_Function = type(nested)


def optimize_in_place(decorated: "Any") -> None:
    if isinstance(decorated, type):
        functions = _methods(decorated)
    elif isinstance(function := _innermost(decorated), _Function):
        functions = [function]
    else:
        raise TypeError(f"cellopt.optimize takes a function, a method or a class written in Python, not {decorated!r}")
    for function in functions:
        if reason := _optimize(function):
            _warnings.warn(f"cellopt: {function.__code__.co_qualname} stays plain: {reason}", RuntimeWarning, 3)


def _optimize(function: "Any") -> str | None:
    """Why `function` stays plain, if the user should know."""
    code = function.__code__
    if code.co_filename in rewritten or is_switched_off():  # the hook has dealt with it
        return None
    if not (settings := _settings_for(function.__globals__)) or is_observed():
        return None
    if id(code) not in _answers:  # a nested function is decorated on every call of its owner
        is_excluded = settings.excludes(function.__globals__.get("__name__", ""), code.co_filename)
        _answers[id(code)] = code, code if is_excluded else _replacement(code, function.__globals__, settings)
    answer = _answers[id(code)][1]
    if isinstance(answer, str):
        return answer
    if answer is not code:
        function.__code__ = answer
        if id(answer) not in _answers:  # decorating it again, or a function inside it, has nothing left to do
            _answers.update({id(done): (done, done) for done in nested(answer)})
    return None


def _settings_for(namespace: "dict[str, Any]") -> Settings | None:
    is_installed = bool(activation.installed_package(namespace))
    if is_installed not in _settings:
        settings = None
        if activation.prepare() and (settings := Settings() if is_installed else activation.settings_or_warning({})):
            activation.summarize_if_asked(settings)
        _settings[is_installed] = settings
    return _settings[is_installed]


def _methods(owner: type) -> "list[Any]":
    """The functions written in the body of `owner`, and so not those that `dataclass` or an assignment adds."""
    functions = []
    for value in list(vars(owner).values()):
        if isinstance(value, type):
            functions += _methods(value) if value.__qualname__ == f"{owner.__qualname__}.{value.__name__}" else []
            continue
        for part in (value.fget, value.fset, value.fdel) if isinstance(value, property) else (value,):
            # Only descriptors are unwrapped: any other attribute may be a lazy object that a `getattr` would wake.
            if hasattr(type(part), "__get__") and isinstance(function := _innermost(part), _Function):
                if function.__code__.co_qualname.startswith(owner.__qualname__ + "."):
                    functions.append(function)
    return functions


def _innermost(decorated: "Any") -> "Any":
    """The function under `classmethod`, `property`, `functools.wraps` and their like."""
    function, seen = decorated, set()
    while id(function) not in seen:
        seen.add(id(function))
        for attribute in "__wrapped__", "__func__", "fget", "func":
            if (inner := getattr(function, attribute, None)) is not None:
                function = inner
                break
    return function


def _replacement(
    code: "CodeType", namespace: "dict[str, Any]", settings: Settings, disable: frozenset[str] = frozenset()
) -> "CodeType | str":
    """The optimized code, or why there is none."""
    path = code.co_filename
    if not (source := _read(path, namespace)):
        return f"its source, {path}, is missing"
    if set(code.co_freevars) - {"__class__"}:
        disable |= CHANGE_CELLS
    try:
        found = _counterparts(source, code, namespace, settings, disable)
    except (SyntaxError, ValueError):
        found = None
    if not found or code not in found.written:
        return f"its source, {path}, no longer matches its code"
    if not (counterpart := found.of(code)):
        return "it cannot be optimized apart from the function around it; decorate that one"
    # The module's other functions keep the code that Python compiled, so a guard that expects ours would always fail.
    if MODULE_CALLS not in disable and found.expects_others(code, counterpart):
        return _replacement(code, namespace, settings, disable | {MODULE_CALLS})
    return code if counterpart == code else with_sets_of(code, counterpart)


def _read(path: str, namespace: "dict[str, Any]") -> bytes | str:
    try:
        return read_file(os.path.abspath(path))
    except OSError:
        import linecache  # knows the sources of cells and of zipped modules

        return "".join(linecache.getlines(path, namespace))


def _counterparts(
    source: bytes | str, code: "CodeType", namespace: "dict[str, Any]", settings: Settings, disable: frozenset[str]
) -> Counterparts:
    path, _ = key = code.co_filename, disable
    if key in _sources and _sources[key][0] == source:
        return _sources[key][1]
    options = options_for_functions(settings, disable)
    if isinstance(source, str):
        from cellopt.integrations import cells

        flags = code.co_flags & __future__.annotations.compiler_flag
        found = cells.counterparts(source, path, flags, namespace, options)
    else:
        plain = compile_quietly(source, 0, path=path)
        found = Counterparts(plain, script_code(source, path, options.variant, lambda: plain, runner=""), [plain])
    rewritten.pop(path, None)  # the module itself runs plain
    if outcome := outcomes.get(path):
        outcomes[path] = namespace.get("__name__", path), outcome[1]
    _sources[key] = source, found
    return found
