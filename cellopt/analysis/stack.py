"""Which functions read the stack, and so must keep their frames and show just their written variables."""

import ast
from functools import cached_property
from itertools import pairwise

from cellopt.analysis.module import Definition, Module, nested_code
from cellopt.analysis.scopes import mangled
from cellopt.limits import Declined

# These can look at their caller's caller.
WALKERS = frozenset(
    "_getframe _getframemodulename _current_frames currentframe f_back f_locals getouterframes getargvalues "
    "extract_stack format_stack print_stack walk_stack dump_traceback set_trace settrace setprofile findCaller "
    "tb_frame stacklevel stack_info skip_file_prefixes".split()
)
BUILTINS = frozenset("locals vars dir eval exec breakpoint".split())
FUNCTIONS = frozenset("warn warn_explicit".split())
LOGGING = frozenset("debug info warning error exception critical fatal log success trace".split())
METHODS = LOGGING | frozenset("query evaluate sql eval".split())
INSPECT = frozenset("inspect.stack inspect.trace".split())
FAR_SIGHTED = WALKERS | FUNCTIONS
SUSPECTS = WALKERS | BUILTINS | FUNCTIONS | METHODS | {"stack"}
KEYWORDS = WALKERS & {"stacklevel", "stack_info", "skip_file_prefixes"}
# These report on their caller. They do not change its variables, or depend on their order.
ONLOOKERS = FUNCTIONS | LOGGING | KEYWORDS
SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Raise)
MATHS = ("math", "cmath", "numpy", "mpmath")


class StackReaders:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.aliases = {name for name, origin in module.imports.items() if self._is_reader(origin)}
        self.aliases |= {name for name, original in module.aliases.items() if original in SUSPECTS - {"log", "stack"}}
        self.found: dict[Definition, dict[ast.AST, str]] = {}

    @staticmethod
    def _is_reader(origin: str) -> bool:
        package, _, name = origin.rpartition(".")
        if name in METHODS:
            return package in ("logging", "builtins", "pandas", "numexpr", "duckdb")
        return origin in INSPECT or name in WALKERS | FUNCTIONS or package == "builtins" and name in BUILTINS

    def mention(self, function: Definition) -> str:
        """The name through which `function` reads the stack; empty if it does not."""
        names = self._direct(function).values()
        return min(names, key=ONLOOKERS.__contains__, default="") or min(function.names & self._readers, default="")

    def onlooking_statements(self, function: Definition) -> set[ast.AST] | None:
        """The simple statements of its own that call `ONLOOKERS`. None if it reads the stack in any other way."""
        if not self.mention(function):
            return set()
        if not ONLOOKERS.issuperset(self._direct(function).values()) or function.names & self._inspectors:
            return None
        scope, found = function.scope, set[ast.AST]()
        owner = function.classes[-1] if function.classes else ""
        names = (node for node in ast.walk(function.node) if mangled(_name_of(node), owner) in self._readers)
        for node in (*self._direct(function), *names):
            path = scope.holders(node)
            is_called = isinstance(node, ast.keyword) or len(path) > 1 and getattr(path[1], "func", None) is node
            statement = next((part for part in path if isinstance(part, ast.stmt)), None)
            is_final = any(inner in getattr(outer, "finalbody", ()) for inner, outer in pairwise(path))
            if not is_called or not isinstance(statement, SIMPLE) or is_final or scope.facts.scope.keys() & path:
                return None
            found.add(statement)
        return found

    def _direct(self, function: Definition) -> dict[ast.AST, str]:
        if function not in self.found:
            self.found[function] = self._search(function) if self._is_suspect(function) else {}
        return self.found[function]

    def _is_suspect(self, function: Definition) -> bool:
        if not (SUSPECTS.isdisjoint(function.names) and self.aliases.isdisjoint(function.names)):
            return True
        constants = (constant for code in nested_code(function.code) for constant in code.co_consts)
        return self._has_keywords and any(type(names) is tuple and KEYWORDS.intersection(names) for names in constants)

    @cached_property
    def _has_keywords(self) -> bool:
        return any(keyword in self.module.source for keyword in KEYWORDS)

    def _search(self, function: Definition) -> dict[ast.AST, str]:
        try:
            nodes = list(ast.walk(function.node))
        except Declined:
            return {ast.Pass(): "_getframe"}
        calls = {node.func: node for node in nodes if type(node) is ast.Call}
        return {node: name for node in nodes if (name := self._reader(node, calls.get(node)))}  # type: ignore[call-overload]

    def _reader(self, node: ast.AST, call: ast.Call | None) -> str:
        if type(node) is ast.Name:
            looks_elsewhere = (
                node.id in ("vars", "dir") and call and call.args and type(call.args[0]) is not ast.Starred
            )
            if node.id in BUILTINS and not looks_elsewhere or node.id in WALKERS | FUNCTIONS or node.id in self.aliases:
                return node.id
        elif type(node) is ast.Attribute:
            origin = self.module.origin(node)
            if node.attr in WALKERS or node.attr in FUNCTIONS or self._is_reader(origin):
                return "_getframe" if origin in INSPECT else node.attr
            if node.attr == "stack" and getattr(node.value, "id", "") == "inspect":
                return "_getframe"
            receiver = getattr(node.value, "id", "") or getattr(node.value, "attr", "")
            if (call or "log" in receiver.lower()) and node.attr in METHODS and not origin.startswith(MATHS):
                return node.attr
        elif type(node) is ast.keyword and node.arg in KEYWORDS:
            return node.arg or ""
        elif type(node) is ast.ImportFrom:
            return next((alias.name for alias in node.names if self._is_reader(f"{node.module}.{alias.name}")), "")
        return ""

    @cached_property
    def _readers(self) -> set[str]:
        return self._lead_to(frozenset())

    @cached_property
    def _inspectors(self) -> set[str]:
        return self._lead_to(ONLOOKERS)

    def _lead_to(self, ignored: frozenset[str]) -> set[str]:
        """The names of this module's functions that read the stack. A method counts only if it can look past itself."""
        users: dict[str, list[Definition]] = {}
        for function in self.module.functions:
            for name in function.names:
                users.setdefault(name, []).append(function)
        found = []
        for function in self.module.functions:
            name = function.code.co_name
            if function.classes:
                name = function.classes[-1] if name in ("__init__", "__new__") else mangled(name, function.classes[-1])
            may_count = not function.classes or not FAR_SIGHTED.isdisjoint(function.names) or self._has_keywords
            mentions = set(self._direct(function).values()) if may_count and name in users else set()
            if mentions - ignored and (not function.classes or mentions & FAR_SIGHTED):
                found.append(name)
        for name in found:
            found += [user.code.co_name for user in users.pop(name, ()) if not user.classes]
        return set(found)


def _name_of(node: ast.AST) -> str:
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""
