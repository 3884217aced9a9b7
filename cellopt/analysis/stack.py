"""Which code reads its frame and which counts frames, as the contract defines those terms."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from cellopt.analysis import arguments
from cellopt.analysis.instructions import nested_code
from cellopt.analysis.module import Definition, Module, last_name
from cellopt.analysis.reach import Reach
from cellopt.analysis.scopes import Comprehension, Facts, Function, Scope, Variable, mangled
from cellopt.limits import Declined


class Term(NamedTuple):
    """The ways to mention something."""

    names: frozenset[str]  # as a name or as an attribute; these can look past their caller
    keywords: frozenset[str]  # as a keyword argument; so can these
    builtins: frozenset[str]  # as a name
    methods: frozenset[str]  # as a method that is called, or as a member of one of `packages`
    packages: frozenset[str]
    origins: frozenset[str]  # these too can look past their caller


def _words(text: str = "") -> frozenset[str]:
    return frozenset(text.split())


READS_FRAME = Term(
    names=_words(
        "_getframe _getframemodulename _current_frames currentframe f_back f_locals getouterframes getargvalues "
        "extract_stack format_stack print_stack walk_stack dump_traceback set_trace settrace setprofile findCaller "
        "tb_frame"
    ),
    keywords=_words(),
    builtins=_words("locals vars dir eval exec breakpoint"),
    methods=_words("eval"),
    packages=_words("builtins pandas"),
    origins=_words("inspect.stack inspect.trace"),
)
COUNTS_FRAMES = Term(
    names=_words("warn warn_explicit"),
    keywords=_words("stacklevel stack_info skip_file_prefixes eval_env level depth"),
    builtins=_words(),
    methods=_words("debug info warning error exception critical fatal log success trace query evaluate sql"),
    packages=_words("logging pandas numexpr duckdb"),
    origins=_words(),
)
MATHS = ("math", "cmath", "numpy", "mpmath")  # their `log` and `trace` are not a logger's
CONSTRUCTORS = ("__new__", "__init__", "__post_init__")

Edge = tuple[str, Definition | Variable | None]  # a name, and what it stands for; None if it is itself a mention


class Mentions:
    """Finds the mentions of one term, also those through the module's functions and through local ones."""

    def __init__(self, module: Module, term: Term) -> None:
        self.module = module
        self.term = term
        self._reach: Reach[Definition | Variable, str] = Reach(self._edges)
        self._direct: dict[Definition, set[str]] = {}
        self._by_name: dict[str, list[Edge]] = {}

    def in_function(self, function: Definition) -> str:
        """A name through which `function` mentions the term; empty if it does not."""
        if self._is_absent:
            return ""
        assert isinstance(function.node, Function)
        # Its code names neither its defaults nor what its captured variables hold.
        parts: list[ast.AST] = [*arguments.defaults(function.node.args).values()]
        parts += [load for variable in function.scope.free for load in variable.loads]
        return self._reach.first_edge(function) or self._first(self._tree_edges(parts, function.scope.facts))

    def in_scope(self, scope: Scope) -> str:
        """The same for a lambda or a comprehension. The first iterable of a comprehension is its owner's code."""
        node = scope.node
        parts: list[ast.AST] = [node]
        if isinstance(node, Comprehension):
            first = node.generators[0]
            parts = [first.target, *first.ifs, *(part for part in ast.iter_child_nodes(node) if part is not first)]
        return self._first(self._tree_edges(parts, scope.facts))

    def _first(self, edges: Iterable[Edge]) -> str:
        return next((name for name, end in edges if end is None or self._reach.first_edge(end)), "")

    # Through other code

    def _edges(self, start: Definition | Variable) -> Iterator[Edge]:
        if isinstance(start, Variable):
            yield from self._variable_edges(start)
            return
        yield from ((name, None) for name in sorted(self._mentioned_by(start)))
        for name in sorted(start.names):
            yield from self._named(name)

    def _variable_edges(self, variable: Variable) -> Iterator[Edge]:
        """What it may hold, as after `def emit`, `emit = log.info` or `emit = partial(warn, "old")`."""
        facts = variable.scope.facts
        if variable.is_foreign:
            # If a method calls it, it may be any function that the code around the class has made or named.
            is_called = any(getattr(facts.parent[load], "func", None) is load for load in variable.loads)
            return iter([(variable.name, owner) for owner in self.module.analysed[facts].owners[:1] if is_called])
        values: list[ast.AST] = []
        if variable.parameter:
            defaults = arguments.defaults(variable.scope.arguments)
            values += [value for parameter, value in defaults.items() if facts.variable[parameter] is variable]
        for store in (*variable.stores, *variable.inner_stores):
            holder = facts.parent.get(store)
            if isinstance(store, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                values.append(store)
            elif isinstance(holder, ast.ImportFrom):
                values.append(holder)
            elif isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr) and holder.value:
                values += _possible_callables(holder.value)
        return self._tree_edges(values, facts)

    def _tree_edges(self, parts: Iterable[ast.AST], facts: Facts) -> Iterator[Edge]:
        for node, call in _with_calls(parts):
            variable = facts.variable.get(node)
            if (call or not variable) and (name := self._mention(node, call)):
                yield name, None
            elif variable:
                yield variable.name, variable
            elif name := last_name(node):
                yield from self._named(mangled(name, facts.class_name))

    def _named(self, name: str) -> list[Edge]:
        """The module's code that goes by `name`. A method counts only if it can look past its own frame."""
        if name not in self._by_name:
            written = {name, self.module.namespace.aliases.get(name, name)}
            found = [definition for each in sorted(written) for definition in self._top_level.get(each, ())]
            members = (member for cls in found if cls.is_class for member in self.module.members(cls))
            methods = [member for member in members if member.code.co_name in CONSTRUCTORS]
            methods += self.module.methods.get(name, ()) if name not in CONSTRUCTORS else ()
            self._by_name[name] = [(name, function) for function in found if not function.is_class]
            if any(self._looks_past_itself(method) for method in methods):
                self._by_name[name] = [(name, None)]
        return self._by_name[name]

    @cached_property
    def _top_level(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for definition in self.module.definitions:
            if not (definition.classes or definition.is_local):
                found.setdefault(definition.code.co_name, []).append(definition)
        return found

    def _looks_past_itself(self, method: Definition) -> bool:
        return self._is_suspect(method, self._far_words) and not self._far_words.isdisjoint(self._mentioned_by(method))

    # Direct mentions

    def _mentioned_by(self, function: Definition) -> set[str]:
        if function not in self._direct:
            self._direct[function] = self._search(function) if self._is_suspect(function, self._words) else set()
        return self._direct[function]

    def _search(self, function: Definition) -> set[str]:
        # A variable may well be named `dir` or `vars`. It counts only where it is called.
        variables = {name for code in nested_code(function.code) for name in (*code.co_varnames, *code.co_cellvars)}
        variables -= function.names
        try:
            with function.parsed_briefly():
                found = _with_calls([function.node])
                nodes = ((node, call) for node, call in found if call or getattr(node, "id", "") not in variables)
                return {self._mention(node, call) for node, call in nodes} - {""}
        except Declined:
            return set(function.names & self._words)

    def _is_suspect(self, function: Definition, words: frozenset[str]) -> bool:
        """Its code has one of `words`, so it is worth parsing. Its defaults are in the code that holds it."""
        if not words.isdisjoint(function.names) or id(function.holders[-1]) in self._suspect_holders:
            return True
        constants = (constant for code in nested_code(function.code) for constant in code.co_consts)
        keywords = (word for each in constants for word in (each if type(each) is tuple else [each]))
        return bool(self.term.keywords) and any(type(word) is str and word in self.term.keywords for word in keywords)

    @cached_property
    def _suspect_holders(self) -> set[int]:
        return {id(code) for code in self.module.all_code if not self._words.isdisjoint(code.co_names)}

    @cached_property
    def _is_absent(self) -> bool:
        return not self.term.keywords and self._words.isdisjoint(self.module.names)

    @cached_property
    def _far_words(self) -> frozenset[str]:
        members = {origin.rpartition(".")[2] for origin in self.term.origins}
        return self.term.names | self.term.keywords | members | self._aliases

    @cached_property
    def _words(self) -> frozenset[str]:
        return (self._far_words | self.term.builtins | self.term.methods) - self.term.keywords

    @cached_property
    def _aliases(self) -> set[str]:
        """The globals that stand for a mention, as after `from sys import _getframe as here`."""
        term, namespace = self.term, self.module.namespace
        words = (term.names | term.builtins | term.methods) - {"log"}  # `log = math.log` is far more common
        imported = {name for name, origin in namespace.imports.items() if self._is_origin(origin)}
        return imported | {name for name, original in namespace.aliases.items() if original in words}

    def _is_origin(self, origin: str) -> bool:
        package, _, name = origin.rpartition(".")
        is_member = package in self.term.packages and (name in self.term.methods or name in self.term.builtins)
        return is_member or name in self.term.names or origin in self.term.origins

    def _mention(self, node: ast.AST, call: ast.Call | None) -> str:
        """The word by which `node` itself is a mention, or else nothing. `call` is given if `node` is its callee."""
        term = self.term
        if type(node) is ast.Name:
            if node.id in ("vars", "dir") and call and call.args and type(call.args[0]) is not ast.Starred:
                return ""  # it looks at its argument
            return node.id if node.id in term.names or node.id in term.builtins or node.id in self._aliases else ""
        if type(node) is ast.Attribute:
            if node.attr not in self._words:
                return ""
            receiver = last_name(node.value.func if isinstance(node.value, ast.Call) else node.value)
            origin = self.module.origin(node) or f"{receiver}.{node.attr}"  # a function may import `inspect` itself
            is_method = node.attr in term.methods and (call or "log" in receiver.lower())
            return node.attr if self._is_origin(origin) or is_method and origin.split(".")[0] not in MATHS else ""
        if type(node) is ast.keyword:
            return node.arg if node.arg and node.arg in term.keywords else ""
        if type(node) is ast.ImportFrom:
            return next((alias.name for alias in node.names if self._is_origin(f"{node.module}.{alias.name}")), "")
        return ""


def _with_calls(parts: Iterable[ast.AST]) -> Iterator[tuple[ast.AST, ast.Call | None]]:
    """Every node in `parts`, with the call whose callee it is."""
    calls: dict[ast.AST, ast.Call] = {}
    for part in parts:
        for node in ast.walk(part):  # a call comes before its callee
            if type(node) is ast.Call:
                calls[node.func] = node
            elif type(node) in (ast.Name, ast.Attribute, ast.keyword, ast.ImportFrom):
                yield node, calls.get(node)


def _possible_callables(value: ast.expr) -> list[ast.expr]:
    """The parts of `value` that calling it may call. The result of `db.query()` is not a mention of `query`."""
    match value:
        case ast.Name() | ast.Attribute() | ast.Lambda():
            return [value]
        case ast.IfExp(_, body, orelse):
            return _possible_callables(body) + _possible_callables(orelse)
        case ast.BoolOp(_, parts):
            return [found for part in parts for found in _possible_callables(part)]
        case ast.Call(callee, [first, *_]) if last_name(callee) == "partial":
            return _possible_callables(first)
    return []
