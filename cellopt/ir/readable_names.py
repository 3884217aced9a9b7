"""Gives temporaries names that people can read: `item.7` becomes `item`, or `item_2` if that is in use."""

import ast
import itertools
import keyword
from typing import Any

from cellopt.ir.markers import MADE
from cellopt.ir.readable_entries import Def

Mention = tuple[Any, str]  # a node, and its field that holds a name
COMPREHENSIONS = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


def is_temporary(name: str) -> bool:
    return name.partition(".")[2].isdigit()


def hint_of(name: str) -> str:
    """What a temporary is named after. Empty for any other name."""
    return name.partition(".")[0] if is_temporary(name) else ""


def rename_temporaries(tree: Def | ast.Module) -> None:
    for inner in [node for node in ast.walk(tree) if isinstance(node, Def) and node is not tree]:
        _rename_parameters(inner)
    by_statement = [_mentions(statement) for statement in tree.body]
    last_needed = {getattr(*mention): index for index, found in enumerate(by_statement) for mention in found}
    own_targets = _bound_further_in(tree)
    written = {getattr(node, field) for node, field in _mentions(tree) if node not in own_targets} | {*keyword.kwlist}
    names: dict[str, str] = {}
    busy_until: dict[str, int] = {}  # a name is used again once the statements that need it are over
    for index, mentions in enumerate(by_statement):
        for name in [getattr(*mention) for mention in mentions]:
            if is_temporary(name) and name not in names:
                hint = hint_of(name).replace(MADE, "_made")
                hint = hint if hint.isidentifier() else "temp"
                numbered = (f"{hint}_{number}" if number > 1 else hint for number in itertools.count(1))
                names[name] = next(new for new in numbered if new not in written and busy_until.get(new, -1) < index)
                busy_until[names[name]] = last_needed[name]
    _rename(tree, names)


def _rename_parameters(function: Def) -> None:
    """A lifted function takes what it captured as parameters, which may as well have the written names."""
    used = {getattr(*mention) for statement in function.body for mention in _mentions(statement)}
    hints = {hint_of(name): name for name in (getattr(*mention) for mention in _mentions(function.args))}
    names = {name: hint for hint, name in hints.items() if hint.isidentifier() and hint not in used}
    for part in function.args, *function.body:
        _rename(part, names)
        for node, _ in _mentions(part):
            node.is_parameter = getattr(node, "id", None) in names.values() or getattr(node, "arg", 0) in names.values()


def _bound_further_in(tree: ast.AST) -> set[ast.AST]:
    """The mentions of names that clash with nothing outside their own comprehension or lifted function."""
    found = {node for node in ast.walk(tree) if getattr(node, "is_parameter", False)}
    for node in ast.walk(tree):
        if isinstance(node, COMPREHENSIONS):
            bound = {getattr(part, "id", "") for clause in node.generators for part in ast.walk(clause.target)}
            found |= {part for part in ast.walk(node) if getattr(part, "id", None) in bound}
    return found


def _rename(tree: ast.AST, names: dict[str, str]) -> None:
    for node, field in _mentions(tree):
        setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    for node in ast.walk(tree):
        if isinstance(node, ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]


def _mentions(node: ast.AST) -> list[Mention]:
    fields = ("asname",) if isinstance(node, ast.alias) else ("id", "arg", "name", "rest")
    own = [(node, field) for field in fields if type(getattr(node, field, None)) is str]
    return own + [mention for child in ast.iter_child_nodes(node) for mention in _mentions(child)]
