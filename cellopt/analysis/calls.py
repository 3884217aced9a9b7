"""Which calls are seen, in the contract's sense, and what that means for frames and variables."""

import ast
from collections.abc import Iterator
from functools import cached_property

from cellopt import limits
from cellopt.analysis import arguments, library
from cellopt.analysis.answers import Answers
from cellopt.analysis.candidates import is_small
from cellopt.analysis.captures import definition, is_bound, is_literal
from cellopt.analysis.generators import gives_generator, may_give_generator
from cellopt.analysis.handlers import assigned_after_catching
from cellopt.analysis.library import NO_CALLBACKS, Callbacks
from cellopt.analysis.methods import likely_method
from cellopt.analysis.module import Definition, Module, dotted
from cellopt.analysis.namespace import Namespace
from cellopt.analysis.reach import Reach
from cellopt.analysis.scopes import Function, Scope, Variable, mangled
from cellopt.analysis.stack import CONSTRUCTORS, COUNTS_FRAMES, Mentions
from cellopt.limits import Declined

DRAINERS = (ast.For, ast.YieldFrom, ast.Starred, ast.Compare, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
PLAIN_CLASS_MAKERS = ("dataclasses.dataclass", "typing.NamedTuple")


class Namesakes:
    """The module's methods that share one name with a method of a builtin type."""

    def __init__(self, methods: list[Definition]) -> None:
        self.methods = methods


Code = Scope | Definition | Namesakes  # of this module: a function, a class, or methods
Target = Code | Variable | bool  # a variable is a parameter; True is seen, and False unseen


class Calls:
    """Answers by name, for one module. No answer keeps a function's tree alive."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._unseen: Reach[Code, ast.AST] = Reach(self._edges)
        self._counting = Mentions(module, COUNTS_FRAMES)
        self._called: Answers[Scope, set[str]] = Answers()
        self._reached: dict[Definition, set[str]] = {}
        self._unsettled: list[Scope] = []
        self._weights: Answers[Scope, int] = Answers()
        self._counts: Answers[Scope, str] = Answers()
        self._needs_frame: Answers[Scope, str] = Answers()

    # What one call runs

    def is_seen(self, call: ast.Call, scope: Scope) -> bool:
        """Whether `call`, which is written in `scope`, is seen. A call of a parameter is not."""
        return all(
            target is True or isinstance(target, Code) and not self.unseen_call(target)
            for target in self.call_targets(call, scope)
        )

    def origin(self, node: ast.expr, scope: Scope) -> str:
        return "" if dotted(node)[0] in scope.facts.variable else self.module.origin(node)

    def target(self, node: ast.expr, scope: Scope) -> Target:
        """What calling `node` runs, leaving aside the callbacks that it is given."""
        return self._callee(node, scope)[0]

    def call_targets(self, call: ast.Call, scope: Scope) -> Iterator[Target]:
        """The callee, and the arguments that it calls."""
        target, callbacks = self._callee(call.func, scope)
        if target is False and (method := self.guarded_method(call, scope)):
            target, callbacks, call = method.scope, NO_CALLBACKS, arguments.with_receiver(call)
        yield target
        if callbacks is not NO_CALLBACKS:
            yield from (self._callback(value, scope) for value in _given_callbacks(call, callbacks))
        elif isinstance(target, Scope) and (called := self.called_parameters(target)):
            match = arguments.match(target.arguments, call)
            if not match:
                yield False
                return
            variables = target.facts.variable
            yield from (
                self._callback(value, scope) for name, value in match.given.items() if variables[name] in called
            )
            yield from (is_literal(value) for name, value in match.defaulted.items() if variables[name] in called)

    def guarded_method(self, call: ast.Call, scope: Scope) -> Definition | None:
        """The method that `call` is expected to run, if that is worth a guard: it is drained, or calls a closure."""
        if not isinstance(call.func, ast.Attribute) or call.func.attr not in self.module.method_names:
            return None
        parts = arguments.operands(call)
        closures = [part for part in parts if isinstance(part, ast.Lambda) or _is_local_function(part, scope)]
        if not closures and mangled(call.func.attr, scope.facts.class_name) not in self.module.generator_methods:
            return None
        method = likely_method(self.module, call.func, scope)
        if not method or method.code.co_freevars or not (closures or may_give_generator(method.code)):
            return None
        body = self._body(method)
        if not isinstance(body, Scope) or body.decorators or body.needs_frame or body.size > limits.INLINED_NODES:
            return None
        if not (match := arguments.match(body.arguments, arguments.with_receiver(call))):
            return None
        if gives_generator(body) and self._may_be_drained(call, scope):
            return method
        given = [body.facts.variable[name] for name, value in match.given.items() if value in closures]
        return method if not body.yields and not self.called_parameters(body).isdisjoint(given) else None

    def _may_be_drained(self, node: ast.expr, scope: Scope) -> bool:
        use = scope.facts.parent[node]
        if not isinstance(use, ast.Call):
            return isinstance(use, DRAINERS)
        return self._callee(use.func, scope)[0] is not False or bool(self.guarded_method(use, scope))

    def leads_back(self, callee: Definition, caller: Definition) -> bool:
        """Judged by names: through small functions and generators, `callee` may have `caller` inlined in turn."""
        if callee not in self._reached:
            module, names = self.module, list(callee.names)
            reached = self._reached[callee] = set(names)
            for name in names:
                for function in (module.globals.get(name), *module.methods.get(name, ())):
                    if function and not function.is_class and (is_small(function) or may_give_generator(function.code)):
                        names += (further := function.names - reached)
                        reached |= further
        return caller.code.co_name in self._reached[callee]

    def _callback(self, node: ast.expr, scope: Scope) -> Target:
        """What runs when a callee calls `node`, with arguments that are not known here."""
        if is_literal(node) or isinstance(node, ast.JoinedStr):
            return True  # as in `key=None`, or the text that `re.sub` takes in place of a function
        if isinstance(node, ast.Call):
            return self.origin(node.func, scope) in library.GETTERS
        target, callbacks = self._callee(node, scope)
        if callbacks.positions or isinstance(target, Scope) and self.called_parameters(target):
            return False
        return target

    def _callee(self, node: ast.expr, scope: Scope) -> tuple[Target, Callbacks]:
        if isinstance(node, ast.Lambda):
            return scope.facts.scope[node], NO_CALLBACKS
        base, attributes = dotted(node)
        variable = scope.facts.variable.get(base)
        if not variable:
            return self._global_callee(node)
        if imported := _local_import(variable):
            origin, is_module = imported
            return self._library_callee(node, origin + attributes, is_module)
        if attributes:
            return self._library_callee(node, "", False)
        if variable.parameter and not variable.reassigned:
            return variable, NO_CALLBACKS
        value = definition(variable)
        if isinstance(value, ast.Attribute):
            return self._callee(value, scope)
        if isinstance(value, Function) and not scope.facts.scope[value].decorators:
            return scope.facts.scope[value], NO_CALLBACKS
        return False, NO_CALLBACKS

    def _global_callee(self, node: ast.expr) -> tuple[Target, Callbacks]:
        module, base = self.module, dotted(node)[0]
        if isinstance(node, ast.Name) and (found := module.globals.get(node.id)):
            if node.id in module.assigned_inside:
                return False, NO_CALLBACKS
            return found if found.is_class else self._body(found), NO_CALLBACKS
        is_module = isinstance(base, ast.Name) and base.id in module.namespace.modules
        return self._library_callee(node, module.origin(node), is_module)

    def _library_callee(self, node: ast.expr, origin: str, starts_with_module: bool) -> tuple[Target, Callbacks]:
        if origin in library.FUNCTIONS:
            return True, library.FUNCTIONS[origin]
        if not isinstance(node, ast.Attribute) or node.attr not in library.METHODS:
            return False, NO_CALLBACKS
        if starts_with_module and isinstance(node.value, ast.Name):
            return False, NO_CALLBACKS  # `requests.get` is not a method
        return self._namesakes.get(node.attr, True), library.METHODS[node.attr]

    @cached_property
    def _namesakes(self) -> dict[str, Target]:
        methods = self.module.methods
        found: dict[str, Target] = {name: Namesakes(methods[name]) for name in methods.keys() & library.METHODS}
        for cls in self.module.definitions:
            if cls.is_class and (names := (library.METHODS.keys() & cls.code.co_names) - methods.keys()):
                # `append = record` and `append = lambda ...` define a method too.
                aliases = Namespace(cls.code).aliases
                has_lambda = any(member.code.co_name == "<lambda>" for member in self.module.members(cls))
                found.update({name: False for name in names if has_lambda or name in aliases})
        return found

    def _body(self, function: Definition) -> Scope | bool:
        """False if calling `function` may run something else, such as a decorator's wrapper."""
        try:
            scope = function.scope
        except Declined:
            return False
        harmless = ("builtins.staticmethod", "builtins.classmethod", "builtins.property") if function.classes else ()
        return all(self.module.origin(decorator) in harmless for decorator in scope.decorators) and scope

    # What a function's calls lead to

    def unseen_call(self, start: Code) -> ast.AST | None:
        """A call that leads to unseen code. Calls of the function's own parameters are judged where it is called."""
        return self._unseen.first_edge(start)

    def called_parameters(self, scope: Scope) -> set[Variable]:
        """The parameters of `scope` that it calls, or hands to a function that does."""
        if scope not in self._called:
            self._called[scope] = set()
            self._unsettled.append(scope)
            if len(self._unsettled) == 1:
                self._settle()
        return {scope.variables[name] for name in self._called[scope]}

    def _settle(self) -> None:
        """Functions may hand a parameter round in a circle, so go on until no answer grows."""
        try:
            grew = sum(map(self._grow, self._unsettled))  # this also finds the callees, and adds them to the list
            while grew:
                grew = sum(map(self._grow, self._unsettled[::-1]))
        finally:
            self._unsettled.clear()

    def _grow(self, scope: Scope) -> bool:
        known, variables = self._called[scope], scope.facts.variable
        count = len(known)
        for inner in scope.own_expressions():
            for call in inner.calls:
                parts = (variables.get(part) for part in (call.func, *arguments.operands(call)))
                if any(variable and variable.parameter for variable in parts):
                    targets = self.call_targets(call, inner)
                    known.update([each.name for each in targets if isinstance(each, Variable) and each.scope is scope])
        return len(known) > count

    def _edges(self, start: Code) -> Iterator[tuple[ast.AST, Code | None]]:
        try:
            for node, target in self._targets(start):
                if target is not True and not (isinstance(target, Variable) and target.scope is start):
                    yield node, target if isinstance(target, Code) else None
        except Declined:
            yield ast.Pass(), None

    def _targets(self, start: Code) -> Iterator[tuple[ast.AST, Target]]:
        if isinstance(start, Namesakes):
            yield from map(self._method_target, start.methods)
        elif isinstance(start, Definition):
            yield from self._class_targets(start)
        elif start.holds_class:
            yield start.node, False
        else:
            for inner in start.own_expressions():
                for call in inner.calls:
                    yield from ((call, target) for target in self.call_targets(call, inner))
                for decorator in (decorator for child in inner.children for decorator in child.decorators):
                    yield decorator, self._callee(decorator, inner) == (True, NO_CALLBACKS)

    def _method_target(self, method: Definition) -> tuple[ast.AST, Target]:
        body = self._body(method)
        return method.node, isinstance(body, Scope) and not self.called_parameters(body) and body

    def _class_targets(self, cls: Definition) -> Iterator[tuple[ast.AST, Target]]:
        """What making an instance runs."""
        node = cls.node
        assert isinstance(node, ast.ClassDef)
        for part in [*node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords)]:
            if self.module.origin(part.func if isinstance(part, ast.Call) else part) not in PLAIN_CLASS_MAKERS:
                target, callbacks = self._global_callee(part)
                yield part, part in node.bases and callbacks is NO_CALLBACKS and target
        constructors = [method for method in self.module.members(cls) if method.code.co_name in CONSTRUCTORS]
        assigned = Namespace(cls.code).assigned
        yield node, sum(assigned.get(name, 0) for name in CONSTRUCTORS) <= len(constructors)  # not `__init__ = setup`
        yield from map(self._method_target, constructors)

    # What that means for inlining

    def weight(self, scope: Scope) -> int:
        """Its size once the local functions that it calls are inlined. A recursive call counts for nothing."""
        if scope not in self._weights:
            self._weights[scope] = 0
            targets = (self.target(call.func, inner) for inner in scope.own_expressions() for call in inner.calls)
            local = [target for target in targets if isinstance(target, Scope) and target.facts is scope.facts]
            is_inlined = [
                target for target in local if target.parent and target.parent.parent and not self.needs_frame(target)
            ]
            self._weights[scope] = scope.size + sum(map(self.weight, is_inlined))
        return self._weights[scope]

    def why_not_inlined(self, scope: Scope) -> str:
        """Why `scope` can be inlined at none of its calls; empty if there is no such reason."""
        if reason := self.needs_frame(scope):
            return reason
        if scope.is_comprehension or self.weight(scope) <= limits.INLINED_NODES:
            return ""
        return f"it is too big: with the helpers that it calls, it is over the budget of {limits.INLINED_NODES} nodes"

    def counts_frames(self, scope: Scope) -> bool:
        """What it calls may look past its frame, at its caller's."""
        return bool(self._counted_by(scope))

    def _counted_by(self, scope: Scope) -> str:
        if scope not in self._counts:
            # The names in the outermost function's code settle most cases, without a walk over the tree.
            function = self.module.analysed.get(scope.facts)
            may_count = not function or self._counting.in_function(function)
            self._counts[scope] = self._counting.in_scope(scope) if may_count else ""
        return self._counts[scope]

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
        if scope.has_frame and isinstance(scope.node, ast.expr) and (name := self._counted_by(scope)):
            return f"it counts frames: `{name}`"
        if scope.is_async and scope.has_handlers:
            return "closing it would reach its handlers and its caller's as one exception"
        if scope.is_async and "GeneratorExit" in scope.globals:
            return "a GeneratorExit of its own would pass for the one that closes it"
        if scope.size <= limits.INLINED_NODES and (changed := assigned_after_catching(scope)):  # else it is too big
            return f"the traceback of an error that it catches would not show a later assignment to `{changed.name}`"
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
        return ""


def _is_local_function(node: ast.expr, scope: Scope) -> bool:
    variable = scope.facts.variable.get(node)
    return variable is not None and isinstance(definition(variable), Function)


def _is_bound_or_sibling(load: ast.Name, variable: Variable) -> bool:
    """A recursive function reads its own name, which is bound by the time that it runs."""
    facts = variable.scope.facts
    own = facts.scope.get(definition(variable) or load)
    return is_bound(load, variable) or bool(
        own and own.encloses(facts.user[load]) and isinstance(own.node, Function) and not own.decorators
    )


def _given_callbacks(call: ast.Call, callbacks: Callbacks) -> Iterator[ast.expr]:
    """The arguments of `call` that are callbacks. Where `*` or `**` may hide one, a starred node stands for it."""
    star = next((index for index, value in enumerate(call.args) if isinstance(value, ast.Starred)), None)
    if star is not None or len(call.args) >= callbacks.least_arguments:
        for position in callbacks.positions:
            index = position if star is None else min(position, star)
            yield from call.args[index : index + 1]
    for keyword in call.keywords if callbacks.keywords else ():
        if keyword.arg is None:
            yield ast.Starred(keyword.value, ast.Load())
        elif keyword.arg in callbacks.keywords:
            yield keyword.value


def _local_import(variable: Variable) -> tuple[str, bool] | None:
    """If only an import binds the variable: its origin, and whether it is certainly a module."""
    if variable.reassigned or not variable.stores or not isinstance(alias := variable.stores[0], ast.alias):
        return None
    statement = variable.scope.facts.parent[alias]
    if isinstance(statement, ast.ImportFrom):
        return f"{'.' * statement.level}{statement.module or ''}.{alias.name}", False
    return alias.name if alias.asname else alias.name.partition(".")[0], True
