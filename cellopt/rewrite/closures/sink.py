"""`sink` and `dead`: a local function is made where an object is first needed, if ever.

def describe(): ...             if key in table:
if key in table:           ->       return table[key]
    return table[key]           def describe(): ...
PENDING.append(describe)        PENDING.append(describe)
"""

import ast

from cellopt.analysis.captures import is_cold, is_literal
from cellopt.analysis.scopes import Scope, Variable
from cellopt.ir import nodes
from cellopt.ir.markers import MADE
from cellopt.ir.nodes import Place, Unobservable
from cellopt.rewrite.closures import making
from cellopt.rewrite.core.bindings import Binding, Local, Shown
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.inliner import unobservably


class LocalFunction(Binding):
    """A local function or a lambda that has not been made."""

    is_none = False

    def __init__(self, home: Cursor, scope: Scope, variable: Variable | None) -> None:
        self.home = home
        self.scope = scope
        self.variable = variable
        self.lifted: Local | None = None  # holds the version that takes its captured values as arguments
        self.is_sealed = False  # lifted code runs it, and could not tell that it had been made
        self.is_lent = False  # this is how lifted code sees it
        self.origin = self
        self.reached: list[Variable] | None = None
        self.escapes = False
        self._holder: Local | None = None
        self._flag: Local | None = None  # None until the function is made; only if a guard asks
        self._definitions: list[tuple[Unobservable, Place]] = []
        self._makings: list[tuple[Unobservable, Place]] = []
        self._is_being_made = False
        self.define(home, {})

    def define(self, cx: Cursor, header: dict[ast.AST, ast.expr]) -> Unobservable:
        """Its `def` runs here, with these defaults and annotations. Returns a statement to emit."""
        self.home = cx.but(substitutes=header)
        self.is_made = False
        self._trusted_in: set[object] = set()
        self._definitions.append((Unobservable([]), cx.at(self.scope.node)))
        self._update_placeholders()
        return self._definitions[-1][0]

    def _update_placeholders(self) -> None:
        """Whether there is a holder, and a flag, is known only after the definition has been emitted."""
        for statements, at in self._definitions:
            statements.body[:] = [nodes.Release([self._holder], at)] if self._holder else []  # a loop's last turn's
            statements.body += [nodes.assign(self._flag.name, nodes.constant(None, at), at)] if self._flag else []
        for statements, at in self._makings:
            statements.body[:] = [nodes.assign(self._flag.name, nodes.constant(True, at), at)] if self._flag else []

    def default(self, cx: Cursor, node: ast.expr, at: Place) -> ast.expr:
        if is_literal(node):
            return nodes.constant(ast.literal_eval(node), at)
        if node not in self.home.substitutes:
            cx.job.materialize(self.scope.node, "a lifted function would need its defaults")
        return self.home.substitutes.get(node) or nodes.abandoned(at)

    def _loop(self, cx: Cursor) -> object:
        """The outermost loop that repeats `cx` but not the definition."""
        return next(iter(cx.loops[len(self.home.loops) :]), None)

    def holder(self) -> Local:
        """The variable that has the function once it is made."""
        home, variable = self.home, self.variable
        if not self._holder:
            if variable and not home.activation.inlined:
                self._holder = Local(variable.name, home.unit)
            else:
                self._holder = self._temp(self.scope.name.strip("<>"))
                home.name_after(self._holder, variable) if variable else None
            self._update_placeholders()
        return self._holder

    def _temp(self, hint: str, steady: bool = True) -> Local:
        return self.home.kept_temp(hint, steady) if self.variable else self.home.temp(hint, steady)

    def shown(self) -> Shown | None:
        return self._holder

    def _is_unmade(self, at: Place) -> ast.expr:
        if not self._flag:
            self._flag = self._temp(self.scope.name.strip("<>") + MADE, steady=False)
            self._flag.is_filled = True
            self._update_placeholders()
        return nodes.same(nodes.name(self._flag.name, at), nodes.constant(None, at), at)

    def guards(self, cx: Cursor, at: Place) -> list[ast.expr]:
        """Once made it may have been patched, so it is bypassed only until then."""
        if self.is_lent:
            return []
        if self.is_made or self._loop(cx) and self.scope.node in cx.job.constraints.made_in_loop:
            return [self._is_unmade(at)]
        self._trusted_in.add(self._loop(cx))
        return []

    def _why_eager(self, cx: Cursor) -> str:
        if self._is_being_made or self.is_sealed or self.is_lent:
            return "it is recursive, or called by a function that is, and it may escape"
        if not cx.can_emit_statements or self.variable and not self.home.is_bound(self.variable):
            return "it is needed as an object where it cannot be made"
        if self.is_made and self.scope.size > cx.job.growth_left:
            return "it escapes in too many places"
        if cx.is_fallback:
            return ""
        if not cx.job.enabled("sink") or not self.variable:
            return "it escapes"
        if self._loop(cx):
            return "it escapes inside a loop, where testing whether it has been made would cost more than making it"
        owner = self.home.activation
        point = owner.point if cx.activation is owner else None
        if point and not is_cold(self.home.scope, self.home.facts.point[self.scope.node], point):
            return "it escapes on every path"
        return ""

    def read(self, cx: Cursor, at: Place) -> ast.expr:
        job, loop = cx.job, self._loop(cx)
        if reason := self._why_eager(cx):
            job.materialize(self.scope.node, reason)
            return nodes.abandoned(at)
        if loop and loop in self._trusted_in:
            job.require(job.constraints.made_in_loop, self.scope.node)
        outer = unobservably(cx)
        if self.is_made or loop:
            job.growth_left -= self.scope.size
            once = outer.branch()
            outer.emit(nodes.when(self._is_unmade(at), once.out, [], at))
            outer = once
        self.make(outer, self.holder())
        self._makings.append((Unobservable([]), at))
        outer.emit(self._makings[-1][0])
        self._update_placeholders()
        self.is_made = True
        if not cx.is_fallback:
            self.escapes = True
            self.home.decide(self.scope.node, "closure", "sink", True, "it is made only on the paths that need it")
        return self.holder().read(cx, at)

    def make(self, cx: Cursor, holder: Local) -> None:
        there = self.home.moved_to(cx)
        self._is_being_made = holder.is_filled = True
        if isinstance(self.scope.node, ast.Lambda):
            there.store(holder, making.make_lambda(there, self.scope), there.at(self.scope.node))
        else:
            making.make_def(there, self.scope, holder.name)
        self._is_being_made = False

    def finish(self) -> None:
        if self.variable and not self.escapes and not self.lifted and self.home.job.enabled("dead"):
            self.home.decide(self.scope.node, "closure", "dead", True, "nothing needs the function object")
