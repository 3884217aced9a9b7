"""Looks a method up once, as the interpreter does for a call, so that a guard can see what the call would run.

function, bound_to = shelf.each          # no bound method is made
if bound_to is shelf and function.__code__ is EACH_CODE: ...
else: function(bound_to, visit)

Where the attribute is no method, as on an instance or a module, one of the two is NULL. That one is tested last where
it can be, since reading it raises an error, which the guard has to catch.
"""

import ast

from cellopt import versions
from cellopt.ir import nodes
from cellopt.ir.markers import BOUND_TO, Kind
from cellopt.rewrite.core.bindings import Binding
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.calls import call_place


class MethodLookup:
    def __init__(self, call: ast.Call, callee: ast.Attribute) -> None:
        self.call, self.callee = call, callee

    def evaluate(self, cx: Cursor, receiver: ast.expr) -> ast.expr:
        """`receiver` is an atom. Returns the callee for the call as written."""
        at, self.receiver = cx.at(self.callee), receiver
        self.function, self.bound_to = cx.temp(self.callee.attr), cx.temp(BOUND_TO)
        may_be_null = self.bound_to if versions.NULL_FOLLOWS_CALLEE else self.function
        pair = nodes.marker(ast.Attribute(receiver, self.callee.attr, nodes.LOAD, **at), Kind.METHOD, at, may_be_null)
        cx.emit(
            ast.Assign([ast.Tuple([self.bound_to.target(at), self.function.target(at)], nodes.STORE, **at)], pair, **at)
        )
        callee = self._as_callee(cx)
        cx.job.atoms[callee] = Binding()  # two values cannot be saved as one
        return callee

    def _as_callee(self, cx: Cursor) -> ast.expr:
        at = call_place(cx, self.call)
        function, bound_to = self.function.read(cx, at), self.bound_to.read(cx, at)
        if versions.NULL_FOLLOWS_CALLEE:
            bound_to = nodes.marker(bound_to, Kind.OR_NULL, at)
        elif versions.LOADS_CAN_GIVE_NULL:
            function = nodes.marker(function, Kind.OR_NULL, at)
        else:
            function = ast.IfExp(
                nodes.every(self.guards(cx, []), at), function, nodes.marker(None, Kind.OR_NULL, at), **at
            )
        carrier = cx.job.carriers.get(self.receiver)
        own = [self.function, self.bound_to, *filter(None, [carrier])]
        pair = ast.List([function, bound_to], nodes.LOAD, **at)
        return nodes.marker(pair, Kind.PAIR, at, own)

    def guards(self, cx: Cursor, of_function: list[ast.expr]) -> list[ast.expr]:
        """The lookup gave a method of the receiver, whose function passes the tests `of_function`."""
        at = cx.at(self.callee)
        function, bound_to = self.function.read(cx, at), self.bound_to.read(cx, at)
        if versions.NULL_FOLLOWS_CALLEE:
            return [*of_function, nodes.same(nodes.marker(bound_to, Kind.IF_BOUND, at), self.receiver, at)]
        is_method = nodes.same(nodes.marker(function, Kind.IF_BOUND, at), self.function.read(cx, at), at)
        return [nodes.same(bound_to, self.receiver, at), is_method, *of_function]

    def release(self, cx: Cursor) -> None:
        cx.release(cx.at(self.callee), [self.function, self.bound_to])
