"""Code that its author, or another compiler, needs left alone."""

import ast
import io
import re
import tokenize

from cellopt.analysis.module import Definition, Module, nested_code
from cellopt.analysis.stack import StackReaders
from cellopt.ir import markers

SKIP = re.compile(r"(?<!\S)#\s*cellopt:\s*skip\b")
# These read the bytecode or the closure of functions that they are handed, with or without a decorator.
COMPILERS = frozenset("pony numba torch jax triton taichi cupy tensorflow warp cython Cython pythran mlx".split())
COMPILING_CALL = re.compile(r"jit(?:\([^()]*\))?\((\w+)[,)]")
COMPILING_DECORATOR = re.compile(r"jit|compile|vectorize|cfunc|stencil|kernel|overload$|^script", re.IGNORECASE)


class Exclusions:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.readers = StackReaders(module)
        self.everything = ""
        self.handed_over = set(COMPILING_CALL.findall(module.source)) if "jit" in module.source else set()
        self.skipped: set[Definition] = set()
        for package in sorted(module.packages & COMPILERS if any(name in module.source for name in COMPILERS) else ()):
            self.everything = f"the module imports {package}, which compiles functions itself"
        may_hold_markers = "cellopt" in module.source and not module.edited  # an edited one has passed this check
        if may_hold_markers and any(
            isinstance(constant, str) and constant.startswith((markers.LINK, markers.TABLE))
            for code in nested_code(module.code)
            for constant in code.co_consts
        ):
            self.everything = "the module holds a string that optimized code reserves"
        if "cellopt:" in module.source:
            self._read_comments()

    def _read_comments(self) -> None:
        holder = {
            line: definition
            for definition in self.module.definitions
            for line in range(definition.code.co_firstlineno, definition.end_line + 1)
        }
        last_code = 0
        for token in tokenize.generate_tokens(io.StringIO(self.module.source).readline):
            line, column = token.start
            last_code = line if token.type == tokenize.NEWLINE else last_code
            if token.type != tokenize.COMMENT or not SKIP.search(token.string):
                continue
            marked = holder.get(line)
            if last_code and token.line.lstrip()[0] == "#":
                above, below = holder.get(last_code), holder.get(line + 1)
                if above and not above.is_class and above.column < column:
                    marked = above
                elif below and below.code.co_firstlineno == line + 1:
                    marked = below
            if marked:
                self.skipped.add(marked)
            else:
                self.everything = "the module is marked `# cellopt: skip`"

    def reason(self, function: Definition) -> str:
        """Why nothing in `function` may change; empty if something may."""
        if self.everything:
            return self.everything
        if any(function.path[: len(marked.path)] == marked.path for marked in self.skipped):
            return "it is marked `# cellopt: skip`"
        if function.code.co_name in self.handed_over:
            return "it is handed to a compiler"
        for scope in function.scope.descendants():
            for decorator in scope.decorators:
                callee = decorator.func if isinstance(decorator, ast.Call) else decorator
                name = getattr(callee, "attr", None) or getattr(callee, "id", "")
                if COMPILING_DECORATOR.search(name):
                    return f"`@{name}` may compile it"
        return self._reading(function) if self.readers.onlooking_statements(function) is None else ""

    def _reading(self, function: Definition) -> str:
        name = self.readers.mention(function)
        return name and f"it reads the stack: `{name}`"

    def why_not_reshaped(self, function: Definition) -> str:
        """Why it must keep its own frame and parameters."""
        return self.reason(function) or self._reading(function)
