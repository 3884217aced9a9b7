"""Scopes, variables and points in control flow: what one walk over a function finds."""

import ast
from functools import cached_property
from typing import NamedTuple

from cellopt import versions

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
TOP_LEVEL = "<module>"  # the name of the function that stands for a top-level statement


class Region:
    """A loop or a branch. A tick is the number of a node, counted in the order in which nodes run."""

    def __init__(self, parent: "Region | None", start: int, loop: bool = False) -> None:
        self.parent = parent
        self.loop = loop
        self.start = self.end = start
        self.resume = 0  # the tick that runs next: after an `if` body, that is past the `else`
        self.terminal = False  # every path through it returns or raises


class Point(NamedTuple):
    tick: int
    bound: int  # one bit for each variable of the scope that has certainly been assigned
    region: Region


class Variable:
    def __init__(self, name: str, scope: "Scope") -> None:
        self.name = name
        self.scope = scope
        self.bit = 1 << len(scope.variables)
        self.parameter = False
        self.stores: list[ast.AST] = []  # in its own scope, in order
        self.store_ticks: list[int] = []
        self.inner_stores: list[ast.AST] = []  # through `nonlocal`, or `:=` in a comprehension
        self.loads: list[ast.Name] = []
        self.capturers: list[Scope] = []  # the children of its scope that use it
        self.handlers: list[Region] = []  # `except ... as` blocks, which delete it when they end
        self.deleted = False
        self.assigned_in_expression = False
        self.pinned = False  # used where it cannot be renamed or replaced
        self.is_foreign = False  # of code around the analysed function, which may assign or delete it at any time

    @property
    def steady(self) -> bool:
        """Only a statement of its own scope can change it, so it keeps its value while an expression runs."""
        return not (self.inner_stores or self.assigned_in_expression or self.is_foreign)

    @property
    def reassigned(self) -> bool:
        return bool(self.inner_stores) or self.is_foreign or len(self.stores) + self.parameter > 1

    def bound_at(self, point: Point) -> bool:
        if self.deleted or not point.bound & self.bit:
            return False
        return not self.handlers or any(block.start <= point.tick < block.end for block in self.handlers)


class Facts:
    """What is known about the nodes of one outermost function."""

    def __init__(self, class_name: str) -> None:
        self.class_name = class_name  # of the class around it, which private names are mangled with
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, Scope] = {}  # of a node that opens one
        self.user: dict[ast.AST, Scope] = {}  # of a name that is read
        self.variable: dict[ast.AST, Variable] = {}  # of a node that reads or binds a name that is not global
        self.point: dict[ast.AST, Point] = {}  # before a statement, a name, or a part of a comprehension
        self.size: dict[ast.AST, int] = {}  # of a `for` statement
        self.jumping: set[ast.AST] = set()  # statements that `break` or `continue` out of themselves
        self.suspending: set[ast.AST] = set()  # nodes that hold a `yield` of their own scope
        self.returning: set[ast.AST] = set()
        self.rebound: dict[Variable, bool] = {}  # answers of `captures.is_rebound_after_capture`
        self.declarations: list[ast.AST] = []
        self.is_model = False  # the function stands for a builtin, which has no frame

    def use_of(self, node: ast.AST) -> ast.AST:
        """What holds `node`. For the value of a keyword argument, that is the call."""
        parent = self.parent[node]
        return self.parent[parent] if isinstance(parent, ast.keyword) else parent


class Scope:
    def __init__(self, node: ast.AST, parent: "Scope | None", facts: Facts, name: str) -> None:
        self.node = node
        self.parent = parent
        self.facts = facts
        self.name = self.qualname = name
        self.decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        self.line: int = getattr(next(iter(self.decorators), node), "lineno", 0)
        self.is_comprehension = isinstance(node, Comprehension)
        self.has_frame = versions.COMPREHENSIONS_HAVE_FRAMES or not isinstance(
            node, ast.ListComp | ast.SetComp | ast.DictComp
        )
        self.variables: dict[str, Variable] = {}
        # Outer variables used here or further in. False if only code that is kept as written may mean them.
        self.free: dict[Variable, bool] = {}
        self.globals: set[str] = set()  # global names used here or further in
        self.declared_global: set[str] = set()
        self.declared_nonlocal: set[str] = set()
        self.children: list[Scope] = []
        self.calls: list[ast.Call] = []
        self.unanalysed: list[ast.stmt] = []  # classes, which call a metaclass, and generic functions
        self.returns: list[ast.Return] = []
        self.yields: list[ast.Yield | ast.YieldFrom] = []
        self.is_async = isinstance(node, ast.AsyncFunctionDef)
        self.handling: list[ast.Try | ast.TryStar | ast.With | ast.AsyncWith] = []
        self.raises = False
        self.has_private_names = False
        self.holds_class = False
        self.needs_frame = ""  # why it cannot be inlined; empty if the walk found no reason
        self.size = 0

    @property
    def is_top_level(self) -> bool:
        return self.name == TOP_LEVEL

    @property
    def has_handlers(self) -> bool:
        return bool(self.handling)

    @property
    def is_generator(self) -> bool:
        return bool(self.yields) or isinstance(self.node, ast.GeneratorExp)

    @property
    def arguments(self) -> ast.arguments:
        assert isinstance(self.node, Function)
        return self.node.args

    @property
    def statements(self) -> list[ast.stmt]:
        """The body of a `def`, docstring included."""
        assert isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef)
        return self.node.body

    def encloses(self, other: "Scope | None") -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def holders(self, node: ast.AST) -> list[ast.AST]:
        """`node` and all that holds it inside this scope, innermost first."""
        path = [node]
        while (holder := self.facts.parent.get(path[-1])) and holder is not self.node:
            path.append(holder)
        return path

    def outside_comprehensions(self, limit: "Scope") -> "Scope":
        """The nearest function around it, or `limit` if that comes first."""
        scope = self
        while scope.is_comprehension and scope is not limit and scope.parent:
            scope = scope.parent
        return scope

    @cached_property
    def may_keep_errors(self) -> bool:
        """It has `except ... as error`, so a traceback may show its frame after it has returned."""
        return any(variable.handlers for variable in self.variables.values())

    def sharing_its_frame(self) -> list["Scope"]:
        """This scope, and the comprehensions that CPython runs inside it."""
        found = [self]
        for scope in found:
            found += [child for child in scope.children if not child.has_frame]
        return found

    def own_expressions(self) -> list["Scope"]:
        """This scope, with the lambdas and comprehensions written in it."""
        found = [self]
        for outer in found:
            found += [child for child in outer.children if isinstance(child.node, ast.expr)]
        return found

    def descendants(self) -> list["Scope"]:
        """This scope and all that it holds."""
        found = [self]
        for scope in found:
            found += scope.children
        return found


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    packed = [argument for argument in (arguments.vararg, arguments.kwarg) if argument]
    return arguments.posonlyargs + arguments.args + arguments.kwonlyargs + packed


def is_private(name: str) -> bool:
    return name[:2] == "__" != name[-2:]


def mangled(name: str, class_name: str) -> str:
    return f"_{class_name.lstrip('_')}{name}" if is_private(name) and class_name.strip("_") else name


def has_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node, False) is not None
