"""`%load_ext cellopt`: swaps optimized code into each statement of a cell just before it runs, and into `%run`."""

import __future__

import linecache
import sys
from functools import lru_cache
from types import CodeType
from typing import Any

from cellopt.constant_keys import constant_key
from cellopt.hook import activation, hide_own_frames, is_observed
from cellopt.hook.codes import nested
from cellopt.hook.loader import has_functions, has_loops, optimized_copy, rewritten
from cellopt.hook.settings import Settings
from cellopt.integrations import cells
from cellopt.integrations.counterparts import IS_FUNCTION, Counterparts, options_for_functions
from cellopt.options import MAIN, Options

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag


class OptimizingRunner:
    """Stands in for `InteractiveShell.run_code`. It returns that coroutine, and so adds no frame to a traceback."""

    def __init__(self, shell: Any, options: Options) -> None:
        self.shell, self.options = shell, options
        self.run_code = shell.run_code
        self.cell = lru_cache(maxsize=1)(self._cell)

    def __call__(self, code: Any, *args: Any, **keywords: Any) -> Any:
        if type(code) is CodeType and _has_work(code):
            source = "".join(linecache.getlines(code.co_filename))
            if cell := self.cell(source, code.co_filename, self.shell.compile.flags & FUTURE_FLAGS):
                is_whole = _is_one_dict(self.shell.user_global_ns, self.shell.user_ns)
                code = is_whole and cell.found.statements.get(code) or cell.with_counterparts(code)
        return self.run_code(code, *args, **keywords)

    def _cell(self, source: str, path: str, flags: int) -> "_Cell | None":
        try:
            found = cells.counterparts(source, path, flags, self.shell.user_global_ns, self.options)
        except SyntaxError:  # in a later statement; IPython reports it when it gets there
            return None
        rewritten.setdefault(path, {})  # so that the decorator has nothing left to do
        return _Cell(found)


class _Cell:
    """Guards compare a function's code and its defaults by identity, so both must come from the optimized cell."""

    def __init__(self, found: Counterparts) -> None:
        self.found = found
        constants = (constant for code in nested(found.optimized) for constant in code.co_consts)
        self.tuples = {constant_key(constant): constant for constant in constants if type(constant) is tuple}

    def with_counterparts(self, value: Any) -> Any:
        if type(value) is not CodeType:
            return self.tuples.get(constant_key(value), value) if type(value) is tuple else value
        if value.co_flags & IS_FUNCTION:
            # Another extension may have changed the tree, and then the source no longer says what runs.
            return value in self.found.written and self.found.of(value) or value
        return value.replace(co_consts=tuple(map(self.with_counterparts, value.co_consts)))


class OptimizingFileRunner:
    """Stands in for `InteractiveShell.safe_execfile`, which `%run` calls."""

    def __init__(self, shell: Any, settings: Settings) -> None:
        self.shell, self.settings = shell, settings
        self.safe_execfile = shell.safe_execfile

    def __call__(self, path: Any, *where: Any, shell_futures: bool = False, **keywords: Any) -> None:
        __tracebackhide__ = True  # noqa: F841
        shell, compiler = self.shell, self.shell.compile

        def compile_once(source: bytes, path: Any, mode: str) -> CodeType:
            shell.compile = compiler
            try:
                inherited = sys._getframe(1).f_code.co_flags & FUTURE_FLAGS  # as by IPython's own call of `compile`
                plain: CodeType = compile(source, path, mode, inherited, dont_inherit=True)
            except BaseException as error:
                hide_own_frames(error)
                raise
            if not _has_work(plain) or self.settings.excludes("__main__", plain.co_filename):
                return plain
            return optimized_copy(source, plain, self.settings.options.variant, MAIN)

        if not shell_futures and where and _is_one_dict(where[0], where[-1]):
            shell.compile, shell_futures = compile_once, True  # only this flag makes IPython ask `shell.compile`
        try:
            self.safe_execfile(path, *where, shell_futures=shell_futures, **keywords)
        finally:
            if shell.compile is compile_once:  # the file could not be opened
                shell.compile = compiler


def _has_work(code: CodeType) -> bool:
    return (has_functions(code) or has_loops(code)) and not is_observed()


def _is_one_dict(global_names: object, local_names: object) -> bool:
    """An embedded shell has locals of its own, and a subclass of `dict` would miss stores to globals."""
    return global_names is local_names and type(global_names) is dict


def load(shell: Any) -> None:
    if isinstance(shell.run_code, OptimizingRunner) or not activation.prepare():
        return
    if settings := activation.settings_or_warning({}):
        activation.summarize_if_asked(settings)
        shell.run_code = OptimizingRunner(shell, options_for_functions(settings))
        shell.safe_execfile = OptimizingFileRunner(shell, settings)


def unload(shell: Any) -> None:
    if isinstance(shell.run_code, OptimizingRunner):
        shell.run_code = shell.run_code.run_code
    if isinstance(shell.safe_execfile, OptimizingFileRunner):
        shell.safe_execfile = shell.safe_execfile.safe_execfile
