"""Which functions read the stack, and so must keep their frames and variables exactly as written."""

import ast
from functools import cached_property

from cellopt.analysis.module import Definition, Module, nested_code
from cellopt.limits import Declined

# These can look at their caller's caller.
WALKERS = frozenset(
    "_getframe _getframemodulename _current_frames currentframe f_back f_locals getouterframes getargvalues "
    "extract_stack format_stack print_stack walk_stack dump_traceback set_trace settrace setprofile findCaller "
    "tb_frame stacklevel stack_info skip_file_prefixes".split()
)
BUILTINS = frozenset("locals vars dir eval exec breakpoint".split())
FUNCTIONS = frozenset("warn warn_explicit".split())
METHODS = frozenset(
    "debug info warning error exception critical fatal log success trace query evaluate sql eval".split()
)
INSPECT = frozenset("inspect.stack inspect.trace".split())
FAR_SIGHTED = WALKERS | FUNCTIONS
SUSPECTS = WALKERS | BUILTINS | FUNCTIONS | METHODS | {"stack"}
KEYWORDS = WALKERS & {"stacklevel", "stack_info", "skip_file_prefixes"}
MATHS = ("math", "cmath", "numpy", "mpmath")


class StackReaders:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.aliases = {name for name, origin in module.imports.items() if self._is_reader(origin)}
        self.aliases |= {name for name, original in module.aliases.items() if original in SUSPECTS - {"log", "stack"}}
        self.verdicts: dict[Definition, str] = {}

    @staticmethod
    def _is_reader(origin: str) -> bool:
        package, _, name = origin.rpartition(".")
        if name in METHODS:
            return package in ("logging", "builtins", "pandas", "numexpr", "duckdb")
        return origin in INSPECT or name in WALKERS | FUNCTIONS or package == "builtins" and name in BUILTINS

    def mention(self, function: Definition) -> str:
        """The name through which `function` reads the stack; empty if it does not."""
        return self._direct(function) or self._indirect.get(function, "")

    def _direct(self, function: Definition) -> str:
        if function not in self.verdicts:
            self.verdicts[function] = self._search(function) if self._is_suspect(function) else ""
        return self.verdicts[function]

    def _is_suspect(self, function: Definition) -> bool:
        if not (SUSPECTS.isdisjoint(function.names) and self.aliases.isdisjoint(function.names)):
            return True
        constants = (constant for code in nested_code(function.code) for constant in code.co_consts)
        return self._has_keywords and any(type(names) is tuple and KEYWORDS.intersection(names) for names in constants)

    @cached_property
    def _has_keywords(self) -> bool:
        return any(keyword in self.module.source for keyword in KEYWORDS)

    def _search(self, function: Definition) -> str:
        try:
            nodes = list(ast.walk(function.node))
        except Declined:
            return "_getframe"
        calls = {node.func: node for node in nodes if type(node) is ast.Call}
        found = [name for node in nodes if (name := self._reader(node, calls.get(node)))]  # type: ignore[call-overload]
        return min(found, key=lambda name: name not in FAR_SIGHTED, default="")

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
    def _indirect(self) -> dict[Definition, str]:
        """Functions that mention a reader of this module. A method counts only if it can look past itself."""
        users: dict[str, list[Definition]] = {}
        for function in self.module.functions:
            for name in function.names:
                users.setdefault(name, []).append(function)

        def callable_as(function: Definition) -> str:
            name = function.code.co_name
            return function.classes[-1] if function.classes and name in ("__init__", "__new__") else name

        found: dict[Definition, str] = {}
        pending = []
        for function in self.module.functions:
            may_count = not function.classes or not FAR_SIGHTED.isdisjoint(function.names) or self._has_keywords
            if may_count and callable_as(function) in users and (name := self._direct(function)):
                if not function.classes or name in FAR_SIGHTED:
                    pending.append(function)
        for reader in pending:
            for user in users.pop(callable_as(reader), ()):
                if user not in found:
                    found[user] = callable_as(reader)
                    if not user.classes:
                        pending.append(user)
        return found
