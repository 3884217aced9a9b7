"""A top-level statement, dressed as a function in which every variable is global, so that the passes can take it."""

import ast
from collections.abc import Iterator
from functools import cached_property

from cellopt import limits, versions
from cellopt.analysis.module import BLOCK_FIELDS, Definition, Module
from cellopt.analysis.parsing import Span
from cellopt.analysis.scopes import TOP_LEVEL
from cellopt.ir import nodes

LOOPS = (ast.For, ast.AsyncFor, ast.While)
# The compiler treats these differently in a function, or needs them where they are to compile the rest of the module.
OBSTACLES: dict[type, str] = {
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), "defines a function or a class"),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "imports"),
    **dict.fromkeys((ast.Await, ast.AsyncFor, ast.AsyncWith), "awaits"),
    getattr(ast, "TypeAlias", ast.AnnAssign): "annotates",
    ast.AnnAssign: "annotates",
    ast.Global: "has a `global` statement",
}


class Statement(Definition):
    """Its `code` is that of the whole module."""

    def __init__(self, module: Module, written: ast.stmt, keeps_value: bool, is_repeated: bool) -> None:
        """With `keeps_value`, the function returns the value of an expression statement, for a shell to show.

        It `is_repeated` inside a loop that stays as written.
        """
        super().__init__(module, module.code, (), (module.code,), ())
        self.is_class = False
        self.written, self.keeps_value, self.is_repeated = written, keeps_value, is_repeated
        self.parts = list(ast.walk(written))

    @property
    def span(self) -> Span:
        at = nodes.place_of(self.written)
        return Span(at["lineno"], at["end_lineno"], at["col_offset"], at["end_col_offset"])

    @property
    def names(self) -> set[str]:
        return self.variables | {part.attr for part in self.parts if isinstance(part, ast.Attribute)}

    @cached_property
    def lambdas(self) -> list[Definition]:
        """The module's own definitions that it holds."""
        places = [(part.lineno, part.col_offset) for part in self.parts if isinstance(part, ast.Lambda)]
        return [found for place in places if (found := self.module.lambdas.get(place))]

    def places_in_lambdas(self) -> set[tuple[int, int]]:
        lambdas = (part for part in self.parts if isinstance(part, ast.Lambda))
        parts = (part for each in lambdas for part in ast.walk(each) if isinstance(part, ast.expr))
        return {(part.lineno, part.col_offset) for part in parts}

    @cached_property
    def variables(self) -> set[str]:
        """Every name that it reads or binds, also in a pattern or a handler."""
        return {name for part in self.parts for field in ("id", "name", "rest") if (name := getattr(part, field, None))}

    @cached_property
    def node(self) -> ast.FunctionDef:
        written, at = self.written, nodes.place_of(self.written)
        if self.end_line - self.line > limits.FUNCTION_LINES:
            raise limits.Declined(f"it is longer than {limits.FUNCTION_LINES} lines")
        if all(column is None for *_, column in self.code.co_positions()):
            raise limits.Declined("it was compiled without columns")
        if self.module.edited:
            raise limits.Declined("`rewrite_signatures` has changed the top level, which no longer matches its source")
        if self.module.mentions("__builtins__"):  # a function takes them from the globals, but this frame keeps its own
            raise limits.Declined("the module may replace its `__builtins__`")
        for part in self.parts:
            if type(part) in OBSTACLES or isinstance(part, ast.comprehension) and part.is_async:
                line = getattr(part, "lineno", self.line)
                raise limits.Declined(f"this top-level statement {OBSTACLES.get(type(part), 'awaits')} on line {line}")
        if _jumps_out(written):
            raise limits.Declined("it jumps out of a top-level loop that stays as written")
        # Taking the names of its slots out of the globals again, on every turn, would cost more than is gained.
        if self.is_repeated and versions.EVERY_SLOT_IS_COPIED_TO_GLOBALS:
            raise limits.Declined("before 3.12, nothing is inlined inside a top-level loop that stays as written")
        if self.keeps_value and isinstance(written, ast.Expr):
            written = ast.Return(written.value, **at)
        declared = [ast.Global(sorted(self.variables), **at)] if self.variables else []
        function = ast.FunctionDef(TOP_LEVEL, ast.arguments([], [], None, [], [], None, []), [], [], None, **at)
        vars(function).update(body=[*declared, written], type_params=[])
        return function


def suites(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The lists of statements that `node` holds itself, or in its handlers and cases."""
    for field in BLOCK_FIELDS:
        if field in ("handlers", "cases"):
            yield from (part.body for part in getattr(node, field, ()))
        elif suite := getattr(node, field, None):
            yield suite


def _jumps_out(node: ast.stmt) -> bool:
    inside = [node.orelse] if isinstance(node, LOOPS) else suites(node)
    return isinstance(node, ast.Break | ast.Continue) or any(_jumps_out(each) for suite in inside for each in suite)
