"""Which calls are seen, in the contract's sense, and what that means for frames and variables."""

import ast
import builtins
import inspect
import re
from collections.abc import Iterator
from functools import cache

from cellopt import limits
from cellopt.analysis import arguments
from cellopt.analysis.captures import definition, is_bound
from cellopt.analysis.module import Definition, Module
from cellopt.analysis.scopes import Function, Scope, Variable
from cellopt.limits import Declined

BUILTINS = frozenset(
    "abs aiter all anext any ascii bin bool bytearray bytes callable chr classmethod complex delattr dict divmod "
    "enumerate filter float format frozenset getattr hasattr hash hex id int isinstance issubclass iter len list map "
    "max memoryview min next object oct ord pow print property range repr reversed round set setattr slice sorted "
    "staticmethod str sum super tuple type zip".split()
) | {name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, BaseException)}
TYPES = (str, bytes, bytearray, int, float, complex, list, tuple, dict, set, frozenset, range)
METHODS = frozenset(name for kind in TYPES for name in dir(kind))
PACKAGES = ("math.", "operator.", "itertools.")
CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
PLAIN_CLASS_MAKERS = ("dataclasses.dataclass", "typing.NamedTuple")
WORD = re.compile(r"\w+")

Target = Scope | Definition | Variable | bool


class Calls:
    """Answers by name, for one module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._unseen: dict[Scope | Definition, ast.AST | None] = {}
        self._called: dict[Scope, set[Variable]] = {}
        self._unsettled: list[Scope] = []
        self._weights: dict[Scope, int] = {}
        self._words: dict[Scope, set[str]] = {}
        self._needs_frame: dict[Scope, str] = {}

    def origin(self, node: ast.expr, scope: Scope) -> str:
        base = node.value if isinstance(node, ast.Attribute) else node
        return "" if base in scope.facts.variable else self.module.origin(node)

    def target(self, node: ast.expr, scope: Scope) -> Target:
        """What calling `node` runs: code of this module, a parameter, or else whether the call is seen."""
        if isinstance(node, ast.Lambda):
            return scope.facts.scope[node]
        if variable := scope.facts.variable.get(node):
            if variable.parameter and not variable.reassigned:
                return variable
            value = definition(variable)
            if isinstance(value, ast.Attribute):
                return self.target(value, scope)
            return isinstance(value, Function) and _undecorated(scope.facts.scope[value])
        return self._global_target(node, self.origin(node, scope))

    def _global_target(self, node: ast.expr, origin: str) -> Target:
        if isinstance(node, ast.Name) and (found := self.module.globals.get(node.id)):
            try:
                return found if found.is_class else _undecorated(found.scope)
            except Declined:
                return False
        if origin.startswith(PACKAGES) or origin == "functools.reduce":
            return True
        if isinstance(node, ast.Attribute):
            return node.attr in METHODS
        return origin.removeprefix("builtins.") in BUILTINS

    def called_parameters(self, scope: Scope) -> set[Variable]:
        """The parameters of `scope` that it calls, or hands to a function that does."""
        if scope not in self._called:
            self._called[scope] = set()
            self._unsettled.append(scope)
            if len(self._unsettled) == 1:
                self._settle()
        return self._called[scope]

    def _settle(self) -> None:
        """Functions may hand a parameter round in a circle, so go on until no answer grows."""
        try:
            while sum(self._grow(scope) for scope in self._unsettled):
                pass
        finally:
            self._unsettled.clear()

    def _grow(self, scope: Scope) -> bool:
        found = {target for _, target in self._targets(scope) if isinstance(target, Variable)} - self._called[scope]
        self._called[scope] |= found
        return bool(found)

    def _targets(self, scope: Scope) -> Iterator[tuple[ast.AST, Target]]:
        if scope.holds_class:
            yield scope.node, False
        for inner in _same_body(scope):
            for call in inner.calls:
                for target in self.call_targets(call, inner):
                    if isinstance(target, Variable) and target.scope is not scope:
                        yield call, False
                    else:
                        yield call, target
            for child in inner.children:
                for decorator in child.decorators:
                    yield decorator, self.target(decorator, inner) is True

    def call_targets(self, call: ast.Call, scope: Scope) -> Iterator[Target]:
        """The callee, and the arguments that it calls."""
        target = self.target(call.func, scope)
        yield target
        if isinstance(target, Scope) and (called := self.called_parameters(target)):
            match = arguments.match(target.arguments, call)
            given = {target.facts.variable[name]: value for name, value in match.given.items()} if match else {}
            for parameter in list(called):
                passed = self.target(given[parameter], scope) if parameter in given else False
                yield not (isinstance(passed, Scope) and self.called_parameters(passed)) and passed

    def _class_targets(self, cls: Definition) -> Iterator[tuple[ast.AST, Target]]:
        node = cls.node
        assert isinstance(node, ast.ClassDef)
        for part in [*node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords)]:
            named = part.func if isinstance(part, ast.Call) else part
            origin = self.module.origin(named)
            target = origin in PLAIN_CLASS_MAKERS or part in node.bases and self._global_target(named, origin)
            yield part, target
        for statement in node.body:
            if isinstance(statement, ast.Assign) and getattr(statement.targets[0], "id", "") in CONSTRUCTORS:
                yield statement, False
        for method in self.module.functions:
            if method.path[:-1] == cls.path and method.code.co_name in CONSTRUCTORS:
                yield method.node, not self.called_parameters(method.scope) and method.scope

    def unseen_call(self, start: Scope | Definition) -> ast.AST | None:
        """A call that leads to unseen code. Calls of the function's own parameters are judged where it is called."""
        if start in self._unseen:
            return self._unseen[start]
        # Depth first, without recursion. `through` is the call that each open function is following.
        visited = {start}
        stack = [(start, self._edges(start))]
        through: list[ast.AST] = []
        while stack:
            edge = next(stack[-1][1], None)
            if edge is None:
                stack.pop()
                del through[-1:]
                continue
            call, target = edge
            if target is False or isinstance(target, Scope | Definition) and self._unseen.get(target):
                self._unseen.update(zip([function for function, _ in stack], [*through, call], strict=True))
                return self._unseen[start]
            if isinstance(target, Scope | Definition) and target not in visited and target not in self._unseen:
                visited.add(target)
                stack.append((target, self._edges(target)))
                through.append(call)
        self._unseen.update(dict.fromkeys(visited))
        return None

    def _edges(self, function: Scope | Definition) -> Iterator[tuple[ast.AST, Target]]:
        try:
            return iter([*(self._targets(function) if isinstance(function, Scope) else self._class_targets(function))])
        except Declined:
            return iter([(ast.Pass(), False)])

    def weight(self, scope: Scope) -> int:
        """Its size once the local functions that it calls are inlined. A recursive call counts for nothing."""
        if scope not in self._weights:
            self._weights[scope] = 0
            targets = (self.target(call.func, inner) for inner in _same_body(scope) for call in inner.calls)
            local = [target for target in targets if isinstance(target, Scope) and target.facts is scope.facts]
            is_inlined = [
                target for target in local if target.parent and target.parent.parent and not self.needs_frame(target)
            ]
            self._weights[scope] = scope.size + sum(map(self.weight, is_inlined))
        return self._weights[scope]

    def why_not_inlined(self, scope: Scope) -> str:
        """What is in the way wherever it is called; empty if nothing is."""
        if reason := self.needs_frame(scope):
            return reason
        if scope.is_comprehension or self.weight(scope) <= limits.INLINED_NODES:
            return ""
        return f"it is too big: with the helpers that it calls, it is over the budget of {limits.INLINED_NODES} nodes"

    def is_visible(self, variable: Variable, scope: Scope) -> bool:
        """Unseen code that `scope` calls may look the variable up in its frame."""
        if scope not in self._words:
            texts = (text for inner in _same_body(scope) for text in inner.strings)
            self._words[scope] = set(WORD.findall(" ".join(texts)))
        unread = not variable.loads and (variable.name[0] != "_" or variable.name[-2:] == "__" != variable.name)
        if unread or variable.name in self._words[scope]:
            return bool(self.unseen_call(scope) or self.called_parameters(scope))
        return False

    def needs_frame(self, scope: Scope) -> str:
        """Why `scope` cannot run inside another function, whoever calls it; empty if it can."""
        if scope not in self._needs_frame:
            self._needs_frame[scope] = scope.needs_frame or self._find_frame_need(scope)
        return self._needs_frame[scope]

    def _find_frame_need(self, scope: Scope) -> str:
        if scope.holds_class:
            return "it defines a class"
        if scope.is_async and (scope.is_comprehension or scope.yields):
            return "it is an asynchronous generator or comprehension"
        if isinstance(scope.node, ast.FunctionDef | ast.AsyncFunctionDef) and (call := self.unseen_call(scope)):
            return f"the call on line {getattr(call, 'lineno', scope.line)} leads to code that may look at its frame"
        if scope.is_async and scope.has_handlers:
            return "closing it would reach its handlers and its caller's as one exception"
        merged = scope.sharing_its_frame()
        if reason := next((inner.needs_frame for inner in merged if inner.needs_frame), ""):
            return reason
        for call in (call for inner in merged for call in inner.calls):
            match call.func:
                case ast.Attribute(ast.Name(name) as base) if call.func.end_lineno != call.lineno:
                    if base in scope.facts.variable and name in self.module.imports:
                        return f"renaming `{name}`, which hides an import, would move its call in tracebacks"
        for variable in (variable for inner in merged for variable in inner.variables.values()):
            if variable.pinned:
                return f"`{variable.name}` cannot be renamed"
            if variable.deleted or not all(_is_bound_or_sibling(load, variable) for load in variable.loads):
                return f"`{variable.name}` may be unbound"
        for variable in (*scope.variables.values(), *scope.free):
            if self.is_visible(variable, scope):
                return f"code that it calls may look up `{variable.name}`, which is in a string or is never read"
        return ""


def _is_bound_or_sibling(load: ast.Name, variable: Variable) -> bool:
    """A recursive function reads its own name, which is bound by the time that it runs."""
    facts = variable.scope.facts
    own = facts.scope.get(definition(variable) or load)
    return is_bound(load, variable) or bool(
        own and own.encloses(facts.user[load]) and isinstance(own.node, Function) and not own.decorators
    )


def fails_on_builtin_types(call: ast.Call) -> bool:
    """It calls a method that they have, with arguments that none of them takes."""
    name = getattr(call.func, "attr", "")
    if name not in METHODS or ast.Starred in map(type, call.args) or not all(word.arg for word in call.keywords):
        return False
    return not _is_taken(name, len(call.args), tuple(word.arg or "" for word in call.keywords))


@cache
def _is_taken(method: str, count: int, keywords: tuple[str, ...]) -> bool:
    for kind in TYPES:
        try:
            inspect.signature(getattr(kind, method)).bind(kind, *range(count), **dict.fromkeys(keywords))
        except (AttributeError, TypeError):
            continue
        except ValueError:
            pass  # its signature is not on record
        return True
    return False


def _undecorated(function: Scope) -> Target:
    return not function.decorators and function


def _same_body(scope: Scope) -> list[Scope]:
    """`scope`, with the lambdas and comprehensions written in it."""
    found = [scope]
    for outer in found:
        found += [child for child in outer.children if isinstance(child.node, ast.expr)]
    return found
