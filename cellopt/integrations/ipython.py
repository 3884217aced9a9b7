"""`%load_ext cellopt`: swaps optimized functions into each statement of a cell, just before it runs."""

import __future__

import linecache
from functools import lru_cache
from types import CodeType
from typing import Any

from cellopt.hook import activation, is_observed
from cellopt.hook.loader import has_functions, rewritten
from cellopt.integrations import cells
from cellopt.integrations.counterparts import IS_FUNCTION, Counterparts, options_for_functions
from cellopt.options import Options

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag


class OptimizingRunner:
    """Stands in for `InteractiveShell.run_code`. It returns that coroutine, and so adds no frame to a traceback."""

    def __init__(self, shell: Any, options: Options) -> None:
        self.shell, self.options = shell, options
        self.run_code = shell.run_code
        self.counterparts = lru_cache(maxsize=1)(self._counterparts)

    def __call__(self, code: Any, *args: Any, **keywords: Any) -> Any:
        if type(code) is CodeType and has_functions(code) and not is_observed():
            source = "".join(linecache.getlines(code.co_filename))
            if found := self.counterparts(source, code.co_filename, self.shell.compile.flags & FUTURE_FLAGS):
                code = _with_counterparts(code, found)
        return self.run_code(code, *args, **keywords)

    def _counterparts(self, source: str, path: str, flags: int) -> Counterparts | None:
        try:
            found = cells.counterparts(source, path, flags, self.shell.user_global_ns, self.options)
        except SyntaxError:  # in a later statement; IPython reports it when it gets there
            return None
        rewritten.setdefault(path, {})  # so that the decorator has nothing left to do
        return found


def _with_counterparts(code: CodeType, found: Counterparts) -> CodeType:
    if code.co_flags & IS_FUNCTION:
        # Another extension may have changed the tree, and then the source no longer says what runs.
        return code in found.written and found.of(code) or code
    constants = (_with_counterparts(value, found) if type(value) is CodeType else value for value in code.co_consts)
    return code.replace(co_consts=tuple(constants))


def load(shell: Any) -> None:
    if isinstance(shell.run_code, OptimizingRunner) or not activation.prepare():
        return
    if settings := activation.settings_or_warning({}):
        activation.summarize_if_asked(settings)
        shell.run_code = OptimizingRunner(shell, options_for_functions(settings))


def unload(shell: Any) -> None:
    if isinstance(shell.run_code, OptimizingRunner):
        shell.run_code = shell.run_code.run_code
