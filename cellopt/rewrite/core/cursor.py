"""Where the next statement goes, and what may be done there."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import partial
from typing import Any

from cellopt.analysis.captures import is_final
from cellopt.analysis.scopes import Facts, Scope, Variable
from cellopt.ir import markers, nodes
from cellopt.ir.nodes import Label, Place, Release
from cellopt.rewrite.core.job import Activation, Binding, Frame, Job, Local, Unit


class Cursor:
    def __init__(self, job: Job, unit: Unit, activation: Activation, tag: int) -> None:
        self.job = job
        self.unit = unit
        self.activation = activation
        self.scope: Scope = unit.scope
        self.facts: Facts = unit.scope.facts
        self.tag = tag
        self.frame: Frame | None = None
        self.model_call: Place | None = None  # in the model of a builtin, all is at the position of its call
        self.out: list[ast.stmt] = []
        self.temps: list[Local] = activation.temps  # released by the end of the current statement
        self.trail: list[Local] = []  # released by the nearest handler
        self.loops: tuple[object, ...] = ()
        self.inlining: tuple[Scope, ...] = ()
        self.jumps: tuple[Label, Label] | None = None  # for `break` and `continue`
        self.substitutes: dict[ast.AST, ast.expr] = {}  # nodes that were evaluated earlier
        self.can_emit_statements = True  # an expression may emit statements
        self.may_rewrite = True
        self.is_fallback = False  # this code runs only when a guard has failed
        self.keeps_bytecode = False  # another library may read this bytecode
        self.releases_last = False  # the statement is a `return`, or this is inside one of its loops
        self.tested: tuple[ast.expr, Place] | None = None  # a condition, and the position of its truth test
        self.is_exposed = False  # no handler of ours is around this yet
        self.expects_errors = False  # inside a `try` whose handlers need their tracebacks
        self.frame_may_outlive = False  # the frame may outlive an error or a `return`: the function has `try` or `with`
        self.handled = False  # inside one of the current activation's

    @property
    def in_model(self) -> bool:
        return self.model_call is not None

    def but(self, **changes: Any) -> Cursor:
        other = Cursor.__new__(Cursor)
        other.__dict__ = self.__dict__ | changes
        return other

    def branch(self) -> Cursor:
        return self.but(out=[])

    def own_branch(self) -> Cursor:
        """A branch that releases its own temporaries with `settle`, so that other paths need not."""
        return self.but(out=[], temps=self.temps if self.releases_last else [])

    def settle(self, outer: Cursor, at: Place) -> None:
        if self.temps is not outer.temps:
            self.release(at)
            outer.trail += self.temps

    def following(self, other: Cursor) -> Cursor:
        """This code, emitted where `other` is."""
        return self.but(out=other.out, loops=other.loops)

    def in_place(self) -> Cursor:
        return self.but(can_emit_statements=False) if self.can_emit_statements else self

    def at(self, node: Any) -> Place:
        if self.model_call:
            return self.model_call
        shift = self.tag * self.job.stride
        return {
            "lineno": node.lineno + shift,
            "col_offset": node.col_offset,
            "end_lineno": node.end_lineno + shift,
            "end_col_offset": node.end_col_offset,
        }

    def emit(self, statement: ast.stmt) -> None:
        self.out.append(statement)

    def arrive(self, node: ast.AST) -> None:
        self.activation.point = self.facts.point[node]

    def decide(self, node: ast.AST, kind: str, rewrite: str, applied: bool, reason: str) -> None:
        if not self.model_call and not self.is_fallback:
            self.job.decide(self.scope, node, kind, rewrite, applied, reason)

    # Variables

    def lookup(self, variable: Variable) -> Binding:
        return self.activation.owner(variable).bindings[variable]

    def binding(self, node: ast.AST) -> Binding | None:
        variable = self.facts.variable.get(node)
        return self.lookup(variable) if variable else None

    def is_bound(self, variable: Variable) -> bool:
        """Reading it here fails, if at all, just as it would have in a closure."""
        owner = self.activation.owner(variable)
        return owner.scope is None or bool(owner.point and variable.bound_at(owner.point))

    def is_final(self, variable: Variable) -> bool:
        owner = self.activation.owner(variable)
        if owner.scope is None:
            return getattr(owner.bindings[variable], "final", True)
        return bool(owner.point and is_final(variable, owner.point))

    # Temporaries

    def temp(
        self, hint: str = "temp", steady: bool = True, variable: Variable | None = None, is_cell: bool = False
    ) -> Local:
        # A name is a cell throughout a function or not at all, so one that may yet become a cell is not shared.
        may_become_cell = not is_cell and variable is not None and bool(variable.capturers)
        is_own = may_become_cell or self.temps is self.activation.temps and not self.activation.inlined
        fresh = partial(self.job.temporary, self.unit)
        name = fresh(hint) if is_own else self.unit.pool.take((hint, is_cell), fresh)
        local = Local(name, self.unit, steady, variable)
        local.temporary = True
        self.temps.append(local)
        return local

    def flag(self) -> Local:
        """Holds only a bool, and so is never cleared."""
        local = self.but(temps=[]).temp("passed")
        local.is_flag = True
        return local

    def is_flag(self, condition: ast.expr) -> bool:
        """It is a flag, or the negation of one."""
        return getattr(self.job.atoms.get(getattr(condition, "operand", condition)), "is_flag", False)

    def store(self, local: Local, value: ast.expr, at: Place) -> ast.expr:
        statement = nodes.assign(local.name, value, at)
        local.first_store, local.is_filled = local.first_store or statement, True
        self.emit(statement)
        return local.read(self, at)

    def is_atom(self, value: ast.expr) -> bool:
        return type(value) is ast.Constant or value in self.job.atoms

    def spill(self, value: ast.expr, hint: str = "temp") -> ast.expr:
        """Evaluate `value` now."""
        assert self.can_emit_statements or self.is_atom(value) or self.job.needs_retry, "no statement can go here"
        return value if self.is_atom(value) else self.store(self.temp(hint), value, nodes.place_of(value))

    def lasting(self, value: ast.expr, hint: str) -> ast.expr:
        """Evaluate `value` now, and keep it whatever is assigned until the current activation ends."""
        if type(value) is ast.Constant:
            return value
        local = self.but(temps=self.activation.temps).temp(hint)
        local.lasting, local.keeper = True, self.activation
        return self.store(local, value, nodes.place_of(value))

    def opaque(self, value: ast.expr, at: Place) -> ast.expr:
        """`value` as the result of a call at `at`: what is done with it next is blamed on that position."""
        if type(value) is ast.Name and value in self.job.atoms:
            return self.job.atoms[value].read(self, at)
        is_hidden = isinstance(value, ast.Attribute) and value.attr == markers.OPAQUE
        hidden = nodes.attribute(value.value if is_hidden else value, markers.OPAQUE, at)  # type: ignore[attr-defined]
        if self.is_atom(value):
            self.job.atoms[hidden] = self.job.atoms.get(value) or Const(value)
        return hidden

    def releases(self, temps: Iterable[Local], at: Place) -> Release:
        return Release(list(temps), at, self.frame_may_outlive)

    def release(self, at: Place) -> None:
        if self.temps:
            self.emit(self.releases(self.temps, at))


class Const(Binding):
    def __init__(self, value: ast.expr, everywhere: bool = False) -> None:
        self.value = value
        self.everywhere = everywhere  # closures that escape may have it too
        self.is_none = isinstance(value, ast.Constant) and value.value is None

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        value = self.value
        if type(value) is not ast.Constant:
            value = nodes.constant(ast.literal_eval(value), at)
        hidden = nodes.attribute(nodes.constant(value.value, at), markers.OPAQUE, at)
        cx.job.atoms[hidden] = self
        return hidden


class Absent(Const):
    """The default of an argument that a builtin was not given."""
