"""Code that its author, or another compiler, needs left alone."""

import ast
import io
import re
import tokenize

from cellopt import markers
from cellopt.analysis.module import Definition, Module, nested_code

SKIP = re.compile(r"#\s*cellopt:\s*skip\b")
# These read the bytecode or the closure of functions that they are handed, with or without a decorator.
COMPILERS = frozenset("pony numba torch jax triton taichi cupy tensorflow warp cython Cython pythran mlx".split())
COMPILING_DECORATOR = re.compile(r"jit|compile|vectorize|cfunc|stencil|kernel|overload$|^script", re.IGNORECASE)


class Exclusions:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.everything = ""
        self.skipped: set[Definition] = set()
        for package in module.packages & COMPILERS:
            self.everything = f"the module imports {package}, which compiles functions itself"
        if "cellopt" in module.source and any(
            isinstance(constant, str) and constant.startswith((markers.LINK, markers.TABLE))
            for function in module.functions
            if (function.line, function.column) not in module.edited
            for code in nested_code(function.code)
            for constant in code.co_consts
        ):
            self.everything = "the module holds a string that optimized code reserves"
        if SKIP.search(module.source):
            self._read_comments()

    def _read_comments(self) -> None:
        holder = {
            line: definition
            for definition in self.module.definitions
            for line in range(definition.code.co_firstlineno, definition.end_line + 1)
        }
        after_code = False
        for token in tokenize.generate_tokens(io.StringIO(self.module.source).readline):
            after_code |= token.type == tokenize.NEWLINE
            if token.type != tokenize.COMMENT or not SKIP.search(token.string):
                continue
            line = token.start[0]
            below = holder.get(line + 1)
            heads = after_code and token.line.lstrip()[0] == "#" and below and below.code.co_firstlineno == line + 1
            if marked := below if heads else holder.get(line):
                self.skipped.add(marked)
            else:
                self.everything = "the module is marked `# cellopt: skip`"

    def reason(self, function: Definition) -> str:
        if self.everything:
            return self.everything
        if any(function.path[: len(marked.path)] == marked.path for marked in self.skipped):
            return "it is marked `# cellopt: skip`"
        if package := next(iter(COMPILERS & {name.partition(".")[0] for name in function.names}), ""):
            return f"it uses {package}, which compiles functions itself"
        for scope in function.scope.descendants():
            for decorator in scope.decorators:
                callee = decorator.func if isinstance(decorator, ast.Call) else decorator
                name = getattr(callee, "attr", None) or getattr(callee, "id", "")
                if COMPILING_DECORATOR.search(name):
                    return f"`@{name}` may compile it"
        return ""
