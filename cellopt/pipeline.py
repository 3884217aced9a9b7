"""Source in, code and decisions out."""

from types import CodeType
from typing import Any, NamedTuple

from cellopt.decisions import Change, Decision, Failure
from cellopt.options import Options


class Result(NamedTuple):
    code: CodeType  # `marshal` accepts it; `runtime.link.link(code, links)` makes it runnable
    links: tuple[Any, ...]
    decisions: list[Decision]
    changes: list[Change]
    failures: list[Failure]


def optimize(source: str, plain: CodeType, options: Options, level: int = -1) -> Result:
    """Optimize the functions in `plain`, which is `source` compiled at `-O` level `level`."""
    return Result(plain, (), [], [], [])
