"""Where the result of inlined code goes, with as few copies as its statement allows."""

from __future__ import annotations

import ast

from cellopt.ir import nodes
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Local
from cellopt.rewrite.core.cursor import Cursor

DELIVERED = ast.Constant(None, lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)  # the statement is done


class Destination:
    def __init__(self, cx: Cursor, node: ast.expr, is_last_step: bool = True, is_bool: bool = False) -> None:
        """Unless delivering `is_last_step`, a `finally` block may still run, or fail, afterwards."""
        self.cx, self.at = cx, cx.at(node)
        # A condition that is known to be a bool needs no clearing.
        self.tested_at = cx.tested[1] if is_bool and cx.tested and cx.tested[0] is node else None
        self.local: Local | None = None
        self.collection: Local | None = None  # what a builtin or a comprehension fills for it
        parent, outer = cx.facts.parent[node], cx.activation.destination
        self.discards = isinstance(parent, ast.Expr) and is_last_step
        returned = isinstance(parent, ast.Return) or isinstance(parent, ast.Lambda) and parent.body is node
        ends_unit = bool(outer and outer.returns) if cx.activation.inlined else cx.scope is cx.unit.scope
        self.returns: bool = returned and ends_unit and is_last_step and not cx.frame_may_outlive
        self.is_final = self.discards or self.returns
        if isinstance(parent, ast.Assign) and parent.value is node and len(parent.targets) == 1 and is_last_step:
            binding = cx.binding(parent.targets[0])
            # Leaving a loop may close a generator, which must not see the new value in a cell.
            if isinstance(binding, Local) and not (binding.variable and binding.variable.capturers):
                self.local, self.is_final = binding, True

    def deliver(self, cx: Cursor, value: ast.expr, at: Place) -> None:
        if self.returns:
            cx.emit(ast.Return(value, **at))
        elif not self.discards:
            if not self.local and self.collection and cx.job.atoms.get(value) is self.collection:
                self.local = self.collection  # nothing else needs it, so it can hold the result on every path
                self.local.is_operand = True
                return
            if self.tested_at:
                self.local = self.local or self.cx.flag()
                is_bool = isinstance(value, ast.Constant) and isinstance(value.value, bool)
                value = value if is_bool else nodes.truth(self.cx.opaque(value, self.at), self.tested_at)
            self.local = self.local or self.cx.operand("outcome")
            cx.emit(ast.Assign([self.local.target(at)], value, **at))
        elif not cx.is_atom(value):
            cx.emit(ast.Expr(value, **at))

    def as_expression(self, statements: list[ast.stmt]) -> ast.expr | None:
        """`statements` as one conditional expression, if they only choose a result."""
        steps = [step for step in statements if not _is_empty(step)]
        match steps:
            case [nodes.Labelled(body=body)]:
                return self.as_expression(body)
            case [ast.Assign([ast.Name(name)], value)] | [ast.Assign([ast.Name(name)], value), nodes.Exit()]:
                return value if self.local and name == self.local.name else None
            case [ast.If(test, body, orelse) as choice, *rest] if not rest or body and isinstance(body[-1], nodes.Exit):
                taken, other = self.as_expression(body), self.as_expression(orelse + rest)
                return taken and other and ast.IfExp(test, taken, other, **nodes.place_of(choice))
        return None

    def result(self, statements: list[ast.stmt]) -> ast.expr:
        """Emit `statements`, which deliver on every path, and return the value."""
        if not self.is_final and self.local and (value := self.as_expression(statements)):
            self.local.is_filled = False
            return self.cx.opaque(value, self.at)
        if self.local and self.local.is_operand and self.cx.loops:
            # `emit` cannot tell that every path delivers, and would keep the last turn's result for one that does not.
            self.cx.release(self.at, [self.local])
        self.cx.out += statements
        if self.is_final:
            return DELIVERED
        return (
            self.local.read(self.cx, self.at) if self.local else self.cx.opaque(nodes.constant(None, self.at), self.at)
        )


def _is_empty(statement: ast.stmt) -> bool:
    return isinstance(statement, nodes.Release) and not any(local.is_filled for local in statement.temps)
