"""The one walk over a function, in the order in which it runs."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from cellopt import limits, versions
from cellopt.analysis.flow import UNREACHABLE, Flow
from cellopt.analysis.resolve import Mention, resolve
from cellopt.analysis.scopes import (
    Comprehension,
    Function,
    Region,
    Scope,
    parameters,
)

SCOPE_NAMES: dict[type, str] = {
    ast.Lambda: "<lambda>",
    ast.GeneratorExp: "<genexpr>",
    ast.ListComp: "<listcomp>",
    ast.SetComp: "<setcomp>",
    ast.DictComp: "<dictcomp>",
}


def analyse(node: Function, qualname: str, free: Iterable[str], class_name: str, string_annotations: bool) -> Scope:
    """The scope of an outermost function, whose `free` names come from its class or from the code around that."""
    walker = Walker(class_name, string_annotations)
    for name in free:
        outer = walker.declare(name)
        outer.is_foreign = outer.pinned = outer.deleted = True
    root = walker.function_body(node)
    root.qualname = qualname
    resolve(root, walker.mentions)
    return root


class Walker(Flow):
    def visit(self, node: ast.AST) -> None:
        path = self.path
        self.tick += 1
        self.facts.parent[node] = path[-1]
        path.append(node)
        if len(path) > limits.NESTING:
            raise limits.Declined(f"it nests more than {limits.NESTING} levels deep")
        VISITORS.get(type(node), Walker.children)(self, node)
        path.pop()

    # Names

    def visit_Name(self, node: ast.Name) -> None:
        if type(node.ctx) is ast.Load:
            self.load(node)
            return
        deletes = type(node.ctx) is ast.Del
        variable = self.store(node.id, node, deletes=deletes)
        if variable and deletes:
            variable.deleted = True

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        names = [self.mangle(name) for name in node.names]
        (self.scope.declared_global if type(node) is ast.Global else self.scope.declared_nonlocal).update(names)
        self.mentions += [Mention(name, None, self.scope) for name in names]
        self.facts.declarations.append(node)

    visit_Nonlocal = visit_Global

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit(node.value)
        self.facts.parent[node.target] = node
        inner = self.scope
        if not inner.is_comprehension:
            if variable := self.store(node.target.id, node.target):
                variable.assigned_in_expression = True
            return
        name = self.mangle(node.target.id)
        crossed = []
        while self.scope.is_comprehension and self.scope.parent:
            crossed.append(self.scope)
            self.scope = self.scope.parent
        for scope in crossed:
            scope.declared_global |= {name} & self.scope.declared_global
        if name not in self.scope.declared_global | self.scope.declared_nonlocal:
            self.declare(name)
        self.scope = inner
        self.mentions.append(Mention(name, node.target, inner, stores=True, pins=name != node.target.id))

    def visit_alias(self, node: ast.alias) -> None:
        self.store(node.asname or node.name.partition(".")[0], node, pinned=True)

    def visit_MatchAs(self, node: ast.MatchAs | ast.MatchStar | ast.MatchMapping) -> None:
        self.children(node)
        if name := node.rest if isinstance(node, ast.MatchMapping) else node.name:
            self.store(name, node)

    visit_MatchStar = visit_MatchMapping = visit_MatchAs

    def visit_MatchValue(self, node: ast.MatchValue | ast.MatchClass) -> None:
        self.children(node)
        self.pin_names(node.value if isinstance(node, ast.MatchValue) else node.cls)

    visit_MatchClass = visit_MatchValue

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> None:
        pass  # quicker than a look at its fields

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.mangle(node.attr)
        self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self.scope.calls.append(node)
        self.children(node)

    def visit_Dict(self, node: ast.Dict) -> None:
        for pair in zip(node.keys, node.values, strict=True):
            self.each(pair)

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        if versions.THREADED_TESTS_ESCAPE_HANDLERS and any(_ends_in(part, type(node.op)) for part in node.values[:-1]):
            self.needs_frame("this Python miscompiles its nested `and` or `or` inside a `try`")
        self.visit(node.values[0])
        self.maybe(node.values[1:])

    def visit_Compare(self, node: ast.Compare) -> None:
        self.each([node.left, node.comparators[0]])
        if len(node.ops) > 1:
            self.maybe(node.comparators[1:])

    def visit_IfExp(self, node: ast.IfExp) -> None:
        self.visit(node.test)
        self.maybe([node.body])
        self.maybe([node.orelse])

    def visit_Yield(self, node: ast.Yield | ast.YieldFrom) -> None:
        self.children(node)
        self.scope.yields.append(node)
        self.enclosing(self.facts.suspending)
        if self.guarded:
            self.needs_frame("it yields inside `try` or `with`")
        elif not isinstance(self.path[-2], ast.Expr):
            self.needs_frame("it uses the value of `yield`")

    visit_YieldFrom = visit_Yield

    def visit_Await(self, node: ast.Await) -> None:
        self.children(node)
        self.awaits()

    def awaits(self) -> None:
        scope: Scope | None = self.scope
        while scope and scope.is_comprehension:
            scope.is_async = True
            scope = None if isinstance(scope.node, ast.GeneratorExp) else scope.parent

    # Statements

    def visit_Assign(self, node: ast.Assign) -> None:
        self.each([node.value, *node.targets])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self.load(node.target)
            self.each([node.value, node.target])
        else:
            self.each([node.target, node.value])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.pin_names(node.annotation)
        if node.value or not isinstance(node.target, ast.Name):
            self.each([node.value, node.target])
        elif node.simple:
            self.facts.variable[node.target] = self.declare(self.mangle(node.target.id))

    def visit_Assert(self, node: ast.Assert) -> None:
        self.maybe([node.test, node.msg] if node.msg else [node.test])

    def visit_Return(self, node: ast.Return) -> None:
        self.children(node)
        self.scope.returns.append(node)
        self.enclosing(self.facts.returning)
        self.bound = UNREACHABLE

    def visit_Raise(self, node: ast.Raise) -> None:
        self.children(node)
        self.scope.raises = True
        if not node.exc and not self.handling:
            self.needs_frame("it re-raises its caller's exception")
        self.bound = UNREACHABLE

    def visit_Break(self, node: ast.Break | ast.Continue) -> None:
        def is_its_loop(index: int) -> bool:
            loop = self.path[index]
            return isinstance(loop, ast.For | ast.AsyncFor | ast.While) and self.path[index + 1] not in loop.orelse

        self.enclosing(self.facts.jumping, is_its_loop)
        self.jumps += 1
        self.bound = UNREACHABLE

    visit_Continue = visit_Break

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        before = self.bound
        taken = self.branch(node.body, before)
        after = self.bound
        taken.resume = self.branch(node.orelse, before).end
        self.bound &= after

    def visit_Match(self, node: ast.Match) -> None:
        self.visit(node.subject)
        before, bodies = self.bound, []
        for case in node.cases:
            self.facts.parent[case] = node
            self.path.append(case)
            self.bound = before
            self.visit(case.pattern)
            self.block([case.guard] if case.guard else [])
            bodies.append(self.branch(case.body, self.bound))
            self.path.pop()
        for body in bodies:
            body.resume = self.tick
        self.bound = before

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        self.visit(node.iter)
        before, loop = self.bound, self.open(loop=True)
        self.visit(node.target)
        self.block(node.body)
        self.close(loop)
        self.facts.size[node] = loop.end - loop.start
        self.bound = before
        self.maybe(node.orelse)

    visit_AsyncFor = visit_For

    def visit_While(self, node: ast.While) -> None:
        loop = self.open(loop=True)
        self.block([node.test])
        before = self.bound
        self.block(node.body)
        self.close(loop)
        self.bound = before
        self.maybe(node.orelse)

    def visit_With(self, node: ast.With | ast.AsyncWith) -> None:
        self.scope.handling.append(node)
        self.visit(node.items[0].context_expr)
        before = self.bound
        self.guarded += 1
        self.each([node.items[0].optional_vars, *node.items[1:]])
        if isinstance(node.items[0].optional_vars, ast.Name) and (
            entered := self.facts.variable.get(node.items[0].optional_vars)
        ):
            before |= entered.bit
        self.block(node.body)
        self.guarded -= 1
        self.bound = before  # the manager may swallow an error

    visit_AsyncWith = visit_With

    def visit_Try(self, node: ast.Try | ast.TryStar) -> None:
        self.scope.handling.append(node)
        if isinstance(node, ast.TryStar):
            self.needs_frame("it uses `except*`")
        before = self.bound
        self.guarded += 1
        self.block(node.body)
        self.block(node.orelse)
        after = self.bound
        for handler in node.handlers:
            self.bound = before
            self.visit(handler)
            after &= self.bound
        self.bound, exits = before, len(self.scope.returns) + self.jumps
        self.block(node.finalbody)
        if exits != len(self.scope.returns) + self.jumps:
            self.needs_frame("it jumps out of `finally`")
        self.guarded -= 1
        self.bound |= after

    visit_TryStar = visit_Try

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.block([node.type] if node.type else [])
        region = self.open()
        variable = self.store(node.name, node, deletes=True) if node.name else None
        self.handling.append(node.name)
        self.block(node.body)
        self.handling.pop()
        if variable and node.name:
            self.store(node.name, node)
            variable.handlers.append(region)
            variable.deleted |= node.name in self.handling
        self.close(region)

    # Scopes

    def visit_ClassDef(self, node: Any) -> None:
        """Classes, generic functions and type aliases are kept as written."""
        header = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ()), *getattr(node, "keywords", ())]
        for part in [node, getattr(node, "args", None), *header]:
            self.pin_names(part)
        self.store(node.name if isinstance(node.name, str) else node.name.id, node, pinned=True)
        self.scope.unanalysed += [node] * hasattr(node, "decorator_list")
        scope: Scope | None = self.scope
        while scope:
            scope.holds_class = True
            scope = scope.parent

    visit_TypeAlias = visit_ClassDef

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        if node.name == "__annotate__":
            raise limits.Declined("it defines `__annotate__`, which is the compiler's name for the code of annotations")
        if getattr(node, "type_params", None):
            self.visit_ClassDef(node)
            return
        self.each([*node.decorator_list, *node.args.defaults, *node.args.kw_defaults])
        for annotation in [*(parameter.annotation for parameter in parameters(node.args)), node.returns]:
            if versions.ANNOTATIONS_ARE_LAZY or self.string_annotations:
                self.pin_names(annotation)
            else:
                self.each([annotation])
        self.function_body(node)
        self.store(node.name, node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.each([*node.args.defaults, *node.args.kw_defaults])
        self.function_body(node)

    def function_body(self, node: Function) -> Scope:
        def body() -> None:
            for parameter in parameters(node.args):
                variable = self.facts.variable[parameter] = self.declare(self.mangle(parameter.arg))
                variable.parameter = True
                variable.pinned = variable.name != parameter.arg
                self.bound |= variable.bit
            self.block([node.body] if isinstance(node, ast.Lambda) else node.body)

        return self.inside(node, body)

    def visit_GeneratorExp(self, node: Comprehension) -> None:
        def body() -> None:
            loops: list[Region] = []
            for clause in node.generators:
                if clause.is_async:
                    self.awaits()
                if loops:
                    self.block([clause.iter])
                loops.append(self.open(loop=True))
                self.block([clause.target, *clause.ifs])
            self.block(results(node))
            for loop in reversed(loops):
                self.close(loop)

        self.visit(node.generators[0].iter)
        scope = self.inside(node, body)
        if isinstance(results(node)[0], ast.Starred) or getattr(node, "value", node) is None:
            scope.needs_frame = "it unpacks its items"

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp

    def inside(self, node: ast.AST, body: Callable[[], None]) -> Scope:
        self.mark(node)
        outer = self.scope, self.bound, self.region, self.guarded, self.handling, self.jumps
        scope = Scope(node, self.scope, self.facts, SCOPE_NAMES.get(type(node)) or getattr(node, "name", ""))
        self.facts.scope[node] = scope
        self.scope.children.append(scope)
        whole = Region(None, self.tick)
        self.scope, self.bound, self.region, self.guarded, self.handling = scope, 0, whole, 0, []
        if len(self.path) == 1:
            self.path.append(node)
        body()
        self.close(whole)
        scope.size = whole.end - whole.start
        self.scope, self.bound, self.region, self.guarded, self.handling, self.jumps = outer
        return scope


def _ends_in(node: ast.expr, operator: type) -> bool:
    if isinstance(node, ast.IfExp):
        return _ends_in(node.body, operator) or _ends_in(node.orelse, operator)
    return isinstance(node, ast.BoolOp) and (
        type(node.op) is operator or any(_ends_in(part, operator) for part in node.values)
    )


def results(node: Comprehension) -> list[ast.expr]:
    """What a comprehension computes for each item."""
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    return [part for part in parts if part is not None]


VISITORS: dict[type, Callable[[Walker, Any], None]] = {
    getattr(ast, name[6:]): method
    for name, method in vars(Walker).items()
    if name.startswith("visit_") and hasattr(ast, name[6:])
}
