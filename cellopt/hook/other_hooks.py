"""Optimizes what another hook's loader leaves unchanged. beartype, for one, puts its loader on every module."""

import sys
from _frozen_importlib_external import SourceFileLoader

from cellopt.hook import hide_own_frames
from cellopt.hook.cache import remembered
from cellopt.hook.isolation import raise_if_interruption
from cellopt.hook.loader import Loader, module_code, outcomes, runner_for
from cellopt.hook.unpatched import BUILTINS
from cellopt.options import Variant
from cellopt.quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

__builtins__ = BUILTINS


def optimize_behind(loader: SourceFileLoader, variant: Variant) -> None:
    if "get_code" in vars(loader) or isinstance(loader, Loader):
        return

    def get_code(name: str) -> "CodeType | None":
        try:
            theirs = type(loader).get_code(loader, name)
            if theirs is None or not _is_as_written(theirs, loader.path):
                outcomes[loader.path] = name, "another import hook changes its code"
                return theirs
            return module_code(name, loader.path, variant, lambda: theirs, False, runner_for(sys._getframe().f_back))
        except BaseException as error:
            hide_own_frames(error)
            raise

    loader.get_code = get_code  # type: ignore[assignment]


def _is_as_written(code: "CodeType", path: str) -> bool:
    try:  # the `.pyc` cannot tell, since the other hook may have written it
        return code == remembered(path, "plain", lambda source: compile_quietly(source, 0, path=path))
    except (OSError, SyntaxError, ValueError) as error:
        raise_if_interruption(error)
        return False
