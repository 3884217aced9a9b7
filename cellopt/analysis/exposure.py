"""Which variables unseen code can find in a frame.

There is one rule: an unseen call is a point where every bound variable of the calling frame escapes.
"""

import ast

from cellopt import limits
from cellopt.analysis.arguments import operands
from cellopt.analysis.calls import Calls
from cellopt.analysis.captures import can_follow, definition
from cellopt.analysis.scopes import Function, Point, Scope, Variable


class Exposure:
    """Answers for one outermost function. Other functions are inlined into it only if all their calls are seen."""

    def __init__(self, calls: Calls, root: Scope) -> None:
        self.calls, self.facts = calls, root.facts
        self._looking: dict[Scope, list[ast.AST]] = {}
        self._risks: dict[Variable, list[ast.AST]] = {}
        self._quiet: dict[ast.AST, bool] = {}
        self._looked_up: dict[Variable, bool] = {}

    def looking_calls(self, scope: Scope) -> list[ast.AST]:
        """The calls, decorators and class statements by which unseen code gets the frame of `scope` as its caller's."""
        if scope not in self._looking:
            found = self._looking[scope] = []
            for inner in scope.sharing_its_frame() if scope.facts is self.facts else ():
                found += [call for call in inner.calls if self._looks(call, inner)]
                found += [child.node for child in inner.children if child.decorators]
                found += inner.unanalysed
        return self._looking[scope]

    def _looks(self, call: ast.Call, scope: Scope) -> bool:
        callee = self.calls.target(call.func, scope)
        if isinstance(callee, Scope) and callee.facts is self.facts and not self.calls.counts_frames(callee):
            return False  # what a local function calls in turn gets that function's frame
        return not self.calls.is_seen(call, scope)

    def is_looked_up(self, variable: Variable) -> bool:
        """Once its scope is inlined, it must still be in the frame, under its written name."""
        if variable not in self._looked_up:
            scope = variable.scope
            # Without a frame of its own, a comprehension has its variables in the one that inlined code shows.
            callers = [scope] if scope.has_frame else scope.own_expressions()
            self._looked_up[variable] = isinstance(scope.node, ast.expr) and bool(
                any(map(self.looking_calls, callers)) or self._looking_capturers(variable)
            )
        return self._looked_up[variable]

    def _looking_capturers(self, variable: Variable) -> list[Scope]:
        """The children of its scope in which an unseen call is made while the variable is in the frame."""
        return [
            child
            for child in variable.capturers
            if any(
                variable in inner.free and inner.has_frame and self.looking_calls(inner)
                for inner in child.descendants()
            )
        ]

    def needed_at(self, variable: Variable) -> list[ast.stmt]:
        """The statements before which a variable that is assigned in one place must have its real value."""
        scope = variable.scope
        defined = _point(variable.stores[0], scope)
        # The frame of inlined code is its owner's, and what counts frames finds its owner's too.
        calls = [
            call
            for inner in scope.own_expressions()
            if inner is scope or inner.has_frame
            for call in self.looking_calls(inner)
        ]
        counting = [child.node for child in scope.children if child.has_frame and self.calls.counts_frames(child)]
        loops = {holder for holder in scope.holders(variable.stores[0]) if isinstance(holder, ast.For)}
        places = [
            place
            for place in (*calls, *counting)
            if can_follow(defined, _point(place, scope))
            or _statement(place, scope) in loops
            and not scope.facts.scope.keys().isdisjoint(scope.holders(place))
        ]
        places += [child.node for child in self._looking_capturers(variable)]
        return list(dict.fromkeys(_statement(place, scope) for place in places))

    def may_be_patched(self, variable: Variable, current: ast.AST) -> bool:
        """Other code may have got hold of the local function in `variable` by the time that `current` calls it."""
        scope = variable.scope
        if variable not in self._risks:
            self._risks[variable] = self._find_risks(variable)
        risks, point = self._risks[variable], scope.facts.point[current]
        return len(risks) > limits.PATCHING_PLACES or any(
            (at := _point(risk, scope)) is point
            or can_follow(at, point)
            or isinstance(current, ast.For)
            and current in scope.holders(risk)  # its generator runs between turns
            for risk in risks
        )

    def is_handed_out(self, variable: Variable) -> bool:
        """Its owner stores the local function, takes an attribute of it or passes it to unseen code, and goes on."""
        scope = variable.scope
        for load in variable.loads:
            call = scope.facts.use_of(load)
            if not isinstance(call, ast.Call | ast.Return):
                return True
            if isinstance(call, ast.Call) and call.func is not load and not self.calls.is_seen(call, scope):
                return True
        return False

    def may_be_handed_out(self, function: Scope) -> bool:
        """Its owner may pass the lambda to unseen code: at once, or by way of a variable or a collection."""
        owner, use = function.parent, function.facts.use_of(function.node)
        assert owner
        if isinstance(use, ast.Return) or isinstance(use, ast.Call) and use.func is function.node:
            return False
        if isinstance(use, ast.Call) and self.calls.target(use.func, owner) is True:
            if function in self.calls.call_targets(use, owner):  # a builtin only calls it
                return False
        while not self.looking_calls(owner) and owner.is_comprehension and owner.parent:
            owner = owner.parent
        return any(not isinstance(call, ast.Call) or _may_pass(call, function) for call in self.looking_calls(owner))

    def _find_risks(self, variable: Variable) -> list[ast.AST]:
        """Unseen calls, and uses of the function as an object, or of a function that has it in a cell."""
        scope, parent = variable.scope, variable.scope.facts.parent
        defined = _point(variable.stores[0], scope)
        unseen: list[ast.AST] = [*self.looking_calls(scope)]
        for inner in scope.own_expressions():
            unseen += [call for call in inner.calls if not self.calls.is_seen(call, inner)]
        risks = [place for place in unseen if (at := _point(place, scope)) is defined or can_follow(defined, at)]
        holders = [variable]
        for holder in holders:
            risks += [load for load in holder.loads if getattr(parent[load], "func", None) is not load]
            for child in holder.capturers:
                name = scope.variables.get(child.name) if isinstance(child.node, ast.stmt) else None
                if name and definition(name) is child.node and not child.decorators:
                    holders += [name] * (name not in holders)
                elif isinstance(child.node, Function):
                    risks.append(child.node)
        return risks

    def is_quiet(self, node: ast.AST, scope: Scope) -> bool:
        """A statement or expression of `scope` makes no unseen call, does not suspend, and calls no `setattr`."""
        if node not in self._quiet:
            inner = scope.facts.scope.get(node, scope)
            if isinstance(node, ast.Call):
                is_analysed = node in scope.facts.parent  # not in a generic function, or in a lazy annotation
                is_seen = is_analysed and self.calls.is_seen(node, scope)
                is_own_quiet = is_seen and getattr(node.func, "id", "") != "setattr"
            else:
                is_own_quiet = not isinstance(node, LOUD)
            children = ast.iter_child_nodes(node)
            self._quiet[node] = is_own_quiet and all(self.is_quiet(child, inner) for child in children)
        return self._quiet[node]


LOUD = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith, ast.ClassDef, ast.Import, ast.ImportFrom)


def _may_pass(call: ast.Call, function: Scope) -> bool:
    """Its arguments hold the lambda, or a variable."""
    parts = (part for argument in operands(call) for part in ast.walk(argument))
    return any(part is function.node or part in function.facts.variable for part in parts)


def _own_holders(node: ast.AST, scope: Scope) -> list[ast.AST]:
    """What holds `node` in the code of `scope` itself, and not of a scope inside it; innermost first."""
    path = scope.holders(node)
    return path[max((index for index, holder in enumerate(path) if holder in scope.facts.scope), default=0) :]


def _statement(node: ast.AST, scope: Scope) -> ast.stmt:
    return next(holder for holder in _own_holders(node, scope) if isinstance(holder, ast.stmt))


def _point(node: ast.AST, scope: Scope) -> Point:
    """That of the statement which holds `node`, or of the part of it that runs later or again."""
    facts = scope.facts
    for holder in _own_holders(node, scope):
        match parent := facts.parent[holder]:
            case _ if isinstance(holder, ast.stmt):
                return facts.point[holder]
            case ast.While(part) | ast.ExceptHandler(part) if part is holder:
                return facts.point[holder]
            case ast.For(part) | ast.AsyncFor(part) if part is holder:
                return facts.point[parent.body[0]]
    raise AssertionError("only a `def` has variables that are replaced")
