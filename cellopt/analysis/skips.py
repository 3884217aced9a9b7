"""Finds what the `# cellopt: skip` comments of a module mark."""

import io
from typing import NamedTuple

from cellopt.analysis.module import Module


class Skips(NamedTuple):
    whole_module: bool
    paths: set[tuple[int, ...]]  # of the definitions that are marked


def read_skips(module: Module) -> Skips:
    whole_module, paths = False, set[tuple[int, ...]]()
    if "cellopt:" not in module.source:
        return Skips(whole_module, paths)
    import tokenize  # few modules need it

    # A comment anywhere in a function marks all of it, the classes in it included.
    holder = {
        line: definition
        for definition in module.definitions
        if not definition.is_local
        for line in range(definition.code.co_firstlineno, definition.end_line + 1)
    }
    last_code = 0
    for token in tokenize.generate_tokens(io.StringIO(module.source).readline):
        line, column = token.start
        last_code = line if token.type == tokenize.NEWLINE else last_code
        if token.type != tokenize.COMMENT or not _says_skip(token.string):
            continue
        marked = holder.get(line)
        if last_code and token.line.lstrip()[0] == "#":
            # On a line of its own, it ends the function above if it is indented into it, or else heads the next one.
            above, below = holder.get(last_code), holder.get(line + 1)
            if above and not above.is_class and above.column < column:
                marked = above
            elif below and below.code.co_firstlineno == line + 1:
                marked = below
        if marked:
            paths.add(marked.path)
        else:
            whole_module = True
    return Skips(whole_module, paths)


def _says_skip(comment: str) -> bool:
    """It may follow another comment, as in `# noqa  # cellopt: skip`, but not be quoted in one."""
    for part in " ".join(["", *comment.split()]).split(" #")[1:]:
        tool, _, order = part.partition(":")
        order = order.strip()
        if tool.lstrip() == "cellopt" and order.startswith("skip") and not order[:5].removeprefix("skip").isalnum():
            return True
    return False
