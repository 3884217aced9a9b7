"""Puts the objects that `marshal` cannot store into optimized code."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    Links = tuple[Any, ...]


def link(code: "CodeType", links: "Links") -> "CodeType":
    return code
