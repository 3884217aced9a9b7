"""Code that its author, another compiler, or its own use of its frame needs left alone."""

import ast
from functools import cached_property

from cellopt.analysis.module import Definition, Module, last_name
from cellopt.analysis.skips import Skips, read_skips
from cellopt.analysis.stack import READS_FRAME, Mentions

# These read the bytecode or the closure of functions that they are handed, with or without a decorator.
COMPILERS = frozenset("pony numba torch jax triton taichi cupy tensorflow warp cython Cython pythran mlx".split())
# The last word in the name of a decorator that may compile its function, as in `torch_compile`.
COMPILING_WORDS = frozenset("compile compiled vectorize guvectorize cfunc stencil kernel overload script".split())
COMPILING_DECORATORS = frozenset("script_method script_if_tracing".split())


class Exclusions:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._reading = Mentions(module, READS_FRAME)
        self._compilers: dict[Definition, str] = {}

    @cached_property
    def everything(self) -> str:
        """Why nothing in the module may change; empty if something may."""
        module = self.module
        if self._skips.whole_module:
            return "the module is marked `# cellopt: skip`"
        if compilers := module.packages & COMPILERS:
            return f"the module imports {min(compilers)}, which compiles functions itself"
        return ""

    def reason(self, function: Definition) -> str:
        """Why nothing in `function` may change; empty if something may."""
        if self.everything:
            return self.everything
        if self.is_skipped(function):
            return "it is marked `# cellopt: skip`"
        if any(code.co_name in self._handed_to_compiler for code in (*function.holders, function.code)):
            return "it is handed to a compiler"
        if function.is_argument or function.is_passed_by_name:
            return "it is handed to a call, which may read its bytecode"
        names = [*map(self._compiler_around, function.owners)]
        names += [_compiling_decorator(scope.decorators) for scope in function.scope.descendants()]
        if name := next(filter(None, names), ""):
            return f"`@{name}` may compile it"
        name = self._reading.in_function(function)
        return name and f"it reads its frame: `{name}`"

    def is_skipped(self, function: Definition) -> bool:
        return any(function.path[:length] in self._skips.paths for length in range(1, len(function.path) + 1))

    def _compiler_around(self, owner: Definition) -> str:
        if owner not in self._compilers:
            with owner.parsed_briefly():
                self._compilers[owner] = _compiling_decorator(getattr(owner.node, "decorator_list", []))
        return self._compilers[owner]

    @cached_property
    def _skips(self) -> Skips:
        return read_skips(self.module)

    @cached_property
    def _handed_to_compiler(self) -> set[str]:
        """The names in calls like `jit(f)` and `njit(cache=True)(f)`."""
        found = set()
        for node in ast.walk(self.module.parse()) if any(name.endswith("jit") for name in self.module.names) else ():
            match node:
                case ast.Call(ast.Call(callee) | callee, [function, *_]) if last_name(callee).endswith("jit"):
                    found.add(last_name(function))
        return found


def _compiling_decorator(decorators: list[ast.expr]) -> str:
    """The name of the first that may compile its function; empty if none may."""
    for decorator in decorators:
        name = last_name(decorator.func if isinstance(decorator, ast.Call) else decorator)
        words = name.lower().split("_")
        if words[-1] in COMPILING_WORDS or name in COMPILING_DECORATORS or any(word.endswith("jit") for word in words):
            return name
    return ""
