"""Where the next statement goes, and what may be done there."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from cellopt.analysis.captures import is_final
from cellopt.analysis.scopes import Facts, Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.markers import Kind, RuntimeName
from cellopt.ir.nodes import Label, Place, Release
from cellopt.rewrite.core.bindings import Activation, Binding, Const, Frame, Local, Loop, Region, Unit
from cellopt.rewrite.core.job import Job


class Changes(TypedDict, total=False):
    """What `Cursor.but` can replace. `Cursor.__init__` says what each means."""

    activation: Activation
    scope: Scope
    tag: int
    model_call: Place | None
    inlining: tuple[Scope, ...]
    jumps: tuple[Label, Label] | None
    substitutes: dict[ast.AST, ast.expr]
    tested: tuple[ast.expr, Place] | None
    out: list[ast.stmt]
    temps: list[Local]
    region: Region
    loops: tuple[Loop, ...]
    can_emit_statements: bool
    may_rewrite: bool
    is_fallback: bool
    expects_errors: bool
    handled: bool


class Cursor:
    def __init__(self, job: Job, unit: Unit, activation: Activation, tag: int) -> None:
        self.job = job
        self.unit = unit
        # Which code is being lowered.
        self.activation = unit.activation = activation
        self.scope: Scope = unit.scope
        self.tag = tag
        self.model_call: Place | None = None  # in the model of a builtin, all is at the position of its call
        self.inlining: tuple[Scope, ...] = ()
        self.jumps: tuple[Label, Label] | None = None  # for `break` and `continue`
        self.substitutes: dict[ast.AST, ast.expr] = {}  # nodes that were evaluated earlier
        self.tested: tuple[ast.expr, Place] | None = None  # a condition, and the position of its truth test
        self.keeps_bytecode = False  # another library may read it
        self.expects_errors = False  # inside a `try` whose handlers need their tracebacks
        self.handled = False  # inside a `try` or `with` of the current activation
        # Where its statements go.
        self.out: list[ast.stmt] = []
        self.temps: list[Local] = activation.temps  # released by the end of the current call or statement
        self.region = activation.region = Region(self.at(unit.scope.node))
        self.loops: tuple[Loop, ...] = ()
        self.can_emit_statements = True
        self.may_rewrite = True
        self.is_fallback = False  # this code runs only when a guard has failed

    @property
    def facts(self) -> Facts:
        return self.scope.facts

    @property
    def in_model(self) -> bool:
        return self.model_call is not None

    @property
    def frame(self) -> Frame | None:
        frame = self.job.tags[self.tag].frame
        return frame if frame and frame.unit is self.unit else None

    @property
    def frame_may_outlive(self) -> bool:
        """Code may still run, or look at the frame, after a `return` from here."""
        return self.unit.frame_may_outlive or self.region is not self.unit.region

    def but(self, **changes: Unpack[Changes]) -> Cursor:
        """A copy that shares its lists with this cursor, unless they are among the changes."""
        other = Cursor.__new__(Cursor)
        other.__dict__ = self.__dict__ | changes
        assert len(other.__dict__) == len(self.__dict__), f"not all of {[*changes]} are fields"
        return other

    def branch(self) -> Cursor:
        return self.but(out=[])

    def own_branch(self) -> Cursor:
        """A branch that releases its own temporaries, so that other paths need not."""
        return self.but(out=[], temps=[])

    def following(self, other: Cursor) -> Cursor:
        """This code, with its own temporaries, emitted where `other` is."""
        return self.but(out=other.out, loops=other.loops, region=other.region)

    def moved_to(self, other: Cursor) -> Cursor:
        """This code, as a part of the statement that `other` is in."""
        return self.following(other).but(
            temps=other.temps,
            can_emit_statements=other.can_emit_statements,
            may_rewrite=other.may_rewrite,
            is_fallback=other.is_fallback,
        )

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
        """`is_bound` and `is_final` answer for the last node that the variable's scope has arrived at."""
        self.activation.node = node

    def decide(self, node: ast.AST, kind: str, rewrite: str, applied: bool, reason: str) -> None:
        if not self.in_model and not self.is_fallback:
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
        return owner.scope is None or bool((point := owner.point) and variable.bound_at(point))

    def is_final(self, variable: Variable) -> bool:
        owner = self.activation.owner(variable)
        if owner.scope is None:
            return getattr(owner.bindings[variable], "final", True)
        return bool((point := owner.point) and is_final(variable, point))

    # Temporaries

    def temp(self, hint: str = "temp", steady: bool = True, variable: Variable | None = None) -> Local:
        """It lives until the current call or statement ends."""
        local = self.job.temporary(self.unit, hint, steady, variable)
        local.region = self.region.used()
        self.temps.append(local)
        return local

    def kept_temp(self, hint: str, steady: bool = True, variable: Variable | None = None) -> Local:
        """It lives until the current activation ends."""
        return self.but(temps=self.activation.kept, region=self.activation.region).temp(hint, steady, variable)

    def operand(self, hint: str, steady: bool = True) -> Local:
        """It lives until its last load."""
        local = self.temp(hint, steady)
        local.is_operand = True
        return local

    def flag(self, hint: str = "passed") -> Local:
        local = self.but(temps=[]).operand(hint)
        local.is_flag = True
        return local

    def name_after(self, local: Local, variable: Variable) -> Local:
        """The temporary holds a variable of inlined code, so the frame should show it under that name."""
        if not variable.scope.facts.is_model:
            local.shows, local.inlined_in, local.is_operand = variable, variable.scope, False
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
        return type(value) is ast.Constant or value in self.job.atoms or type(value) is RuntimeName

    def spill(self, value: ast.expr, hint: str = "temp") -> ast.expr:
        """Evaluate `value` now."""
        assert self.can_emit_statements or self.is_atom(value) or self.job.needs_retry, "no statement can go here"
        return value if self.is_atom(value) else self.store(self.operand(hint), value, nodes.place_of(value))

    def opaque(self, value: ast.expr, at: Place) -> ast.expr:
        """`value` as the result of a call at `at`: what is done with it next is blamed on that position."""
        if type(value) is ast.Name and value in self.job.atoms:
            return self.job.atoms[value].read(self, at)
        is_hidden = nodes.marker_kind(value) is Kind.OPAQUE
        hidden = nodes.marker(value.value if is_hidden else value, Kind.OPAQUE, at)  # type: ignore[attr-defined]
        if type(value) is ast.Constant or value in self.job.atoms:
            self.job.atoms[hidden] = self.job.atoms.get(value) or Const(value)
        return hidden

    def release(self, at: Place, temps: Iterable[Local] | None = None) -> None:
        """Unbind `temps`, by default all those of the current call or statement."""
        if released := list(self.temps if temps is None else temps):
            self.emit(Release(released, at))

    def end_call(self, value: ast.expr, start: int, at: Place) -> ast.expr:
        """`value`, which a call has given. The temporaries from number `start` on were the call's, and go with it."""
        own, result = self.temps[start:], self.job.atoms.get(value)
        if self.is_atom(value) and (result not in own or getattr(result, "is_operand", False)):
            self.release(at, [local for local in own if local is not result and local.is_filled])
            self.temps[start:] = [local for local in own if local is result]
            return value
        if not any(local.is_filled and not local.is_operand for local in own):
            return value
        del self.temps[start:]
        operand = value.value if nodes.marker_kind(value) is Kind.OPAQUE else value  # type: ignore[attr-defined]
        return nodes.marker(operand, Kind.THEN_RELEASE, at, own)
