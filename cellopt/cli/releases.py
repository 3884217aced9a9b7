"""Drops the `temporary = None` statements that only let go of a value, to keep a diff short.

They look just like an inlined `best = None`, so liveness tells them apart: nothing reads a release.
"""

import ast
from collections.abc import Iterator

Live = frozenset[str]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def bodies(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        for field in "body", "orelse", "finalbody":
            if isinstance(body := getattr(part, field, None), list):
                yield body


def drop_releases(function: ast.AST) -> None:
    for node in ast.walk(function):
        if isinstance(node, DEFINITIONS):
            inner = [
                part for part in ast.walk(node) if isinstance(part, (*DEFINITIONS, ast.Lambda)) and part is not node
            ]
            shared = [name for part in ast.walk(node) if isinstance(part, ast.Nonlocal) for name in part.names]
            _block(node.body, Live(), (Live(), Live()), _reads(*inner).union(shared))


def _reads(*nodes: ast.AST | None) -> Live:
    parts = [part for node in nodes if node for part in ast.walk(node)]
    updated = [part.target for part in parts if isinstance(part, ast.AugAssign)]
    names = [part for part in parts if isinstance(part, ast.Name)]
    return Live(name.id for name in names if not isinstance(name.ctx, ast.Store) or name in updated)


def _block(body: list[ast.stmt], live: Live, jumps: tuple[Live, Live], always: Live, edit: bool = True) -> Live:
    """What is live before `body`, given what is after it and where `break` and `continue` lead."""
    for index, node in reversed(list(enumerate(body))):
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(None)) if "." in name and name not in live | always:
                if edit:
                    del body[index]
            case ast.Assign([ast.Name(name)], value):
                live = live - {name} | _reads(value)
            case ast.Return() | ast.Raise():
                live = _reads(node)
            case ast.Break() | ast.Continue():
                live = jumps[isinstance(node, ast.Continue)]
            case ast.If(test, then, orelse):
                live = _reads(test).union(*(_block(part, live, jumps, always, edit) for part in (then, orelse)))
            case ast.For() | ast.While():
                live = _loop(node, live, jumps, always, edit)
            case _:
                live |= _reads(node) | jumps[0] | jumps[1]
                for part in bodies(node) if edit and not isinstance(node, DEFINITIONS) else ():
                    _block(part, live, jumps, always | live)
    return live


def _loop(node: ast.For | ast.While, after: Live, jumps: tuple[Live, Live], always: Live, edit: bool) -> Live:
    targets = [part for part in ast.walk(node.target) if isinstance(part, ast.Name)] if type(node) is ast.For else []
    bound = {name.id for name in targets if isinstance(name.ctx, ast.Store)}
    head = _block(node.orelse, after, jumps, always, edit) | _reads(getattr(node, "test", None), *targets)
    head |= _block(node.body, head, (after, head), always, edit=False) - bound
    if edit:
        _block(node.body, head, (after, head), always)
    return head | _reads(getattr(node, "iter", None))
