"""Makes a program smaller for as long as it still fails."""

import ast
import time


def edits(tree):
    """Change `tree` in one place for each step, larger parts first, and undo the change before the next."""
    for node in list(ast.walk(tree)):
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                replacements = [
                    [*value[:index], *smaller, *value[index + 1 :]]
                    for index, item in reversed(list(enumerate(value)))
                    for smaller in ([], *stand_ins(item))
                ]
            else:
                replacements = [smaller for (smaller,) in stand_ins(value)] if isinstance(value, ast.expr) else []
            for replacement in replacements:
                setattr(node, field, replacement)
                yield
            setattr(node, field, value)


def stand_ins(node):
    """Lists of nodes that could take the place of `node`."""
    if isinstance(node, ast.stmt):
        return [block for field in ("body", "orelse", "finalbody") if (block := getattr(node, field, None))]
    if isinstance(node, ast.expr) and not isinstance(node, ast.Constant | ast.Name):
        return [[ast.Constant(1)], *([child] for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))]
    return []


def without_statements(source, tree):
    """These keep the layout, which `ast.unparse` loses and a failure may need."""
    lines = source.splitlines(keepends=True)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            yield "".join(lines[: node.lineno - 1] + lines[node.end_lineno :])


def candidates(source):
    tree = ast.parse(source)
    yield from without_statements(source, tree)
    for _ in edits(tree):
        try:
            yield ast.unparse(tree) + "\n"
        except (ValueError, IndexError, AttributeError):  # the edit left a tree that has no source
            yield source


def shrink(source, still_fails, seconds):
    """`still_fails` is also given sources that do not compile."""
    deadline = time.monotonic() + seconds
    start, progress = 0, False
    while True:
        for index, candidate in enumerate(candidates(source)):
            if time.monotonic() > deadline:
                return source
            if index >= start and len(candidate) < len(source) and still_fails(candidate):
                source, start, progress = candidate, index, True
                break
        else:
            if not progress:
                return source
            start, progress = 0, False
