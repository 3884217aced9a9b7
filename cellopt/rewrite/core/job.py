"""What the passes share while one outermost function is rewritten."""

from __future__ import annotations

import ast
from _imp import source_hash
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from cellopt import limits
from cellopt.analysis import captures
from cellopt.analysis.calls import Calls
from cellopt.analysis.exclusions import Exclusions
from cellopt.analysis.exposure import Exposure
from cellopt.analysis.module import Definition, Module, constant_key
from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.decisions import Decision
from cellopt.options import Options
from cellopt.rewrite.core.bindings import Binding, Frame, Local, Unit
from cellopt.rewrite.core.constraints import Constraints
from cellopt.rewrite.core.rules import Rules


class Tag(NamedTuple):
    """A node's line is `written line + stride * tag`, which is how its instructions are told apart once compiled."""

    frame: Frame | None
    made: Unit | None = None  # the unit whose code object starts on such a line


class Shared:
    """What the functions of one module share."""

    def __init__(self, module: Module, options: Options, rules: Rules) -> None:
        self.module = module
        self.options = options
        self.rules = rules
        self.calls = Calls(module)
        self._constants: dict[object, Any] = {}
        self.inlinable: dict[str, Definition] = {}  # the module's functions that may be worth a guard
        self.exclusions = Exclusions(module)

    def constant(self, value: Any) -> Any:
        """One object for all that are equal, which `marshal` then writes once."""
        return self._constants.setdefault(constant_key(value), value)


class Job:
    """One attempt at one outermost function."""

    def __init__(self, shared: Shared, function: Definition, exposure: Exposure, constraints: Constraints) -> None:
        scope = function.scope
        self.shared = shared
        self.module, self.calls, self.rules = shared.module, shared.calls, shared.rules
        self.function = function
        self.constraints = constraints
        self.exposure = exposure
        self.units: dict[Scope, Unit] = {}  # the latest for each scope
        self.needed_before: dict[ast.AST, list[Variable]] = {}  # local functions that a statement's callees may look up
        self.root = Unit(scope, None)
        self.stride = len(self.module.lines) + 2
        self.tags = [Tag(None)]
        self.growth_left = limits.GROWTH_NODES + limits.GROWTH_FACTOR * scope.size
        self.atoms: dict[ast.expr, Binding] = {}  # expressions that can be evaluated at any time, or never
        self.carriers: dict[ast.expr, Local] = {}  # arguments in temporaries that the parameter may take over
        self.handed_on: set[ast.expr] = set()  # items in temporaries that their consumer may release
        self._dirty_variables: set[Variable] = set()
        self.dirty: set[ast.AST] = set()  # nodes that hold something to rewrite
        self.captures: dict[Variable, dict[Scope, bool]] = {}  # real closures, and whether each has its own cell
        self.decisions: dict[tuple[ast.AST, str], Decision] = {}
        self._conditions: list[str] = []  # what must be true of the inputs for the code being emitted to run
        self.reasons: dict[ast.AST, str] = {}  # why a pass let a closure be, for when it is made
        self.names_used = scope.globals.union(*(inner.variables for inner in scope.descendants()))
        self.needs_retry = False  # it has emitted something that does not work, and must be made again
        self.names = 0
        self.inlines_module_function = False

    def enabled(self, rewrite: str) -> bool:
        return rewrite not in self.shared.options.disable

    @property
    def rewrites_signatures(self) -> bool:
        return self.shared.options.rewrite_signatures

    def fresh(self, hint: str) -> str:
        """A name that no source can hold. It sorts as `hint` does, so `co_freevars` keeps its order."""
        self.names += 1
        return f"{hint}.{self.names}"

    def temporary(self, unit: Unit, hint: str, steady: bool = True, variable: Variable | None = None) -> Local:
        local = Local(self.fresh(hint), unit, steady, variable)
        unit.temporaries[local.name] = local
        return local

    def site_digest(self, scope: Scope, node: Any) -> bytes:
        """Stands for a place in the source, and is the same on every run."""
        line = self.module.lines[node.lineno - 1]
        return source_hash(0, ascii((scope.qualname, node.lineno, node.col_offset, line)).encode())

    def tag(self, frame: Frame | None, made: Unit | None = None) -> int:
        if (len(self.tags) + 1) * self.stride >= 2**31:
            raise limits.Declined("it has too many closures for a module this long")
        self.tags.append(Tag(frame, made))
        return len(self.tags) - 1

    def mark_dirty(self, node: ast.AST) -> None:
        """Note that `node` may change, and so may all that holds it. No rule is offered a node that is clean."""
        parents = self.root.scope.facts.parent
        while node not in self.dirty:
            self.dirty.add(node)
            node = parents.get(node, node)

    def mark_uses_dirty(self, variable: Variable) -> None:
        if variable not in self._dirty_variables:
            self._dirty_variables.add(variable)
            for node in (*variable.stores, *variable.inner_stores, *variable.loads):
                self.mark_dirty(node)

    def require(self, constraint: set[Any], subject: object) -> None:
        """Give up this attempt. The next one finds `subject` in `constraint`, which is one of `constraints`."""
        constraint.add(subject)
        self.needs_retry = True

    def require_frame(self, scope: Scope, reason: str) -> None:
        """Give up this attempt. The next one does not inline `scope`."""
        self.constraints.keeps_frame[scope] = reason
        self.needs_retry = True

    def materialize(self, definition: ast.AST, reason: str) -> None:
        """A function that is really made needs the local functions that it calls to be made too."""
        kept, facts = self.constraints.materialized, self.root.scope.facts
        self.needs_retry = True
        pending = [] if definition in kept else [definition]
        kept.setdefault(definition, reason)
        for node in pending:
            scope = facts.scope.get(node)
            for variable in scope.free if scope and isinstance(node, ast.stmt) else ():
                callee = captures.definition(variable)
                if scope and isinstance(callee, Function) and callee not in kept and variable.scope is scope.parent:
                    if not captures.is_cold(variable.scope, facts.point[callee], facts.point[node]):
                        kept[callee] = f"`{scope.name}`, which is really made, captures it"
                        pending.append(callee)

    @contextmanager
    def only_when(self, condition: str) -> Iterator[None]:
        """What is rewritten in this block runs only for some inputs, and its decisions say so."""
        self._conditions.append(condition)
        try:
            yield
        finally:
            self._conditions.pop()

    def decide(self, scope: Scope, node: Any, kind: str, rewrite: str, applied: bool, reason: str) -> None:
        """Record what became of `node`, which is written in `scope`. Success at any of its copies counts."""
        if scope.facts is not self.root.scope.facts:  # in a copy of another function, which has its own decisions
            if not applied:
                return
            reason = f"{reason}, where `{self.root.scope.qualname}` inlines it"
        if (node, rewrite) not in self.decisions or applied and not self.decisions[node, rewrite].applied:
            while scope.parent and scope.parent.parent and isinstance(scope.node, ast.expr):
                scope = scope.parent
            if applied and self._conditions:
                reason += f", but only when {' and '.join(dict.fromkeys(self._conditions))}"
            decision = Decision(node.lineno, node.col_offset, scope.qualname, kind, rewrite, applied, reason)
            self.decisions[node, rewrite] = decision
