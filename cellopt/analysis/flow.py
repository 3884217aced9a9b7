"""Keeps track of control flow and of bindings during a walk."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cellopt import limits, versions
from cellopt.analysis.resolve import Mention
from cellopt.analysis.scopes import (
    Facts,
    Point,
    Region,
    Scope,
    Variable,
    is_private,
    mangled,
)

UNREACHABLE = -1  # every variable counts as bound
INLINED_COMPREHENSIONS = () if versions.COMPREHENSIONS_HAVE_FRAMES else (ast.ListComp, ast.SetComp, ast.DictComp)
LEAF_FIELDS = {"ctx", "op", "ops", "type_comment"}


class Flow:
    """Where a walk has got to. A subclass says how to `visit` each kind of node."""

    def __init__(self, class_name: str, string_annotations: bool) -> None:
        self.string_annotations = string_annotations
        self.facts = Facts(class_name)
        self.scope = Scope(ast.Module([], []), None, self.facts, "")
        self.mentions: list[Mention] = []
        self.path: list[ast.AST] = [self.scope.node]
        self.tick = self.bound = self.jumps = 0
        self.region = Region(None, 0)
        self.guarded = 0  # enclosing `try` and `with` statements
        self.handling: list[str | None] = []  # the names of enclosing `except` blocks

    def visit(self, node: ast.AST) -> None:
        raise NotImplementedError

    def children(self, node: ast.AST) -> None:
        for field in node._fields:
            if field not in LEAF_FIELDS:
                value = getattr(node, field)
                if type(value) is list:
                    self.each(value)
                elif isinstance(value, ast.AST):
                    self.visit(value)

    def each(self, nodes: Iterable[Any]) -> None:
        for node in nodes:
            if isinstance(node, ast.AST):
                self.visit(node)

    def mark(self, node: ast.AST) -> None:
        self.facts.point[node] = Point(self.tick, self.bound, self.region)

    def block(self, nodes: Sequence[ast.AST]) -> None:
        for node in nodes:
            if self.bound == UNREACHABLE and self.jumps:
                raise limits.Declined(f"line {getattr(node, 'lineno', 0)} can never run")
            self.mark(node)
            self.visit(node)

    def open(self, loop: bool = False) -> Region:
        self.tick += 1
        self.region = Region(self.region, self.tick, loop)
        return self.region

    def close(self, region: Region) -> None:
        self.tick += 1
        region.end = region.resume = self.tick
        self.region = region.parent or region

    def branch(self, nodes: Sequence[ast.AST], bound: int) -> Region:
        self.bound, jumps = bound, self.jumps
        region = self.open()
        self.block(nodes)
        self.close(region)
        region.terminal = self.bound == UNREACHABLE != bound and not self.guarded and jumps == self.jumps
        return region

    def maybe(self, nodes: Sequence[ast.AST]) -> None:
        bound = self.bound
        self.branch(nodes, bound)
        self.bound = bound

    def enclosing(self, marked: set[ast.AST], stop: Callable[[int], bool] | None = None) -> None:
        """Mark the current node and what holds it, out to its scope or to the index in `path` where `stop` says."""
        for index in range(len(self.path) - 1, 0, -1):
            if self.path[index] is self.scope.node or stop and stop(index):
                return
            marked.add(self.path[index])

    def needs_frame(self, reason: str) -> None:
        self.scope.needs_frame = self.scope.needs_frame or reason

    def mangle(self, name: str) -> str:
        if not is_private(name):
            return name
        self.scope.has_private_names = True
        return mangled(name, self.facts.class_name)

    def declare(self, name: str) -> Variable:
        variables = self.scope.variables
        if name not in variables:
            variables[name] = Variable(name, self.scope)
        return variables[name]

    def store(self, written: str, node: ast.AST, pinned: bool = False, deletes: bool = False) -> Variable | None:
        name, scope = self.mangle(written), self.scope
        pinned = pinned or name != written
        if name in scope.declared_global or name in scope.declared_nonlocal:
            self.mentions.append(Mention(name, node, scope, stores=True, pins=pinned, deletes=deletes))
            return None
        variable = self.facts.variable[node] = self.declare(name)
        self.tick += 1
        variable.stores.append(node)
        variable.store_ticks.append(self.tick)
        variable.pinned |= pinned
        self.bound |= variable.bit
        return variable

    def load(self, node: ast.Name) -> None:
        name = self.mangle(node.id)
        self.mark(node)
        self.mentions.append(Mention(name, node, self.scope, pins=name != node.id))
        if name in ("super", "__class__"):
            self.needs_frame(f"it uses `{name}`")
            self.mentions.append(Mention("__class__", None, self.scope, pins=True))

    def pin_names(self, node: ast.AST | None) -> None:
        """Note the names in code that is kept exactly as written."""
        for inner in ast.walk(node) if node else ():
            if isinstance(inner, ast.NamedExpr | ast.Yield | ast.YieldFrom) and not isinstance(node, ast.stmt):
                raise limits.Declined("an annotation or a class header assigns or yields")
            if isinstance(inner, INLINED_COMPREHENSIONS) and not isinstance(node, ast.stmt):
                raise limits.Declined("a comprehension in an annotation or a class header has variables in its frame")
            rebinds = isinstance(inner, ast.Nonlocal)
            for written in getattr(inner, "names", ()) if rebinds else [inner.id] if type(inner) is ast.Name else ():
                if isinstance(node, ast.ClassDef) and is_private(written):
                    raise limits.Declined("a class inside it has private variables")
                self.mentions.append(Mention(self.mangle(written), None, self.scope, rebinds, True, rebinds))
