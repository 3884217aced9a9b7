"""Rewrites the hot part of a top level.

Each statement that has something to fuse or inline goes through the passes as a function. The rest is compiled again
with placeholders for those statements, which `splice` fills in.
"""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from types import CodeType

from cellopt.analysis.instructions import CO_COROUTINE, inner_code
from cellopt.analysis.module import SHARED_KINDS, Module, constant_key
from cellopt.ir import nodes
from cellopt.quiet import compile_quietly
from cellopt.toplevel.heat import Heat
from cellopt.toplevel.splice import Piece, spliced
from cellopt.toplevel.statements import LOOPS, Statement, suites

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class TopLevel:
    def __init__(
        self, module: Module, grafted: CodeType, heat: Heat, level: int, rewrite: Callable[[Statement], CodeType | None]
    ) -> None:
        """`grafted` is the module's code with its optimized functions. `rewrite` gives None for what stays as it is."""
        self.module, self.grafted, self.level, self.rewrite = module, grafted, level, rewrite
        self.sites = heat.sites
        self.hot_lines = {line for loop in heat.loops for line in loop}

    def whole(self) -> CodeType | None:
        """The module's code. None if nothing has changed."""
        if self.sites:
            tree = self.module.parse()
            if pieces := dict(self._take_pieces(tree.body)):
                return spliced(self._host(tree), pieces, self.hot_lines)
        return spliced(self.grafted, {}, self.hot_lines) if self.hot_lines else None

    def by_statement(self) -> Iterator[tuple[CodeType, CodeType]]:
        """Plain and new code for each statement that changes, as a shell compiles it: it shows a last expression."""
        for node in self.module.parse().body:
            lines = range(node.lineno, (node.end_lineno or 0) + 1)
            if isinstance(node, DEFINITIONS) or self.hot_lines.isdisjoint(lines) and not self._count_sites(node):
                continue
            suite = [node]
            trees: list[ast.mod] = [ast.Module(suite, []), *[ast.Interactive(suite)] * isinstance(node, ast.Expr)]
            plain = [self._compile(tree) for tree in trees]
            pieces = dict(self._take_pieces(suite, keeps_value=isinstance(node, ast.Expr)))
            yield from zip(plain, (spliced(self._host(tree), pieces, self.hot_lines) for tree in trees), strict=True)

    def _take_pieces(
        self, suite: list[ast.stmt], keeps_value: bool = False, is_repeated: bool = False
    ) -> Iterator[tuple[str, Piece]]:
        """Replace each statement that is rewritten by a placeholder, and yield that with what it stands for."""
        for index, node in enumerate(suite):
            if isinstance(node, DEFINITIONS) or not (count := self._count_sites(node)):
                continue
            inner = list(suites(node))
            is_only_around = not isinstance(node, LOOPS) and count <= sum(
                self._count_sites(each) for statements in inner for each in statements
            )
            if not is_only_around and (code := self.rewrite(Statement(self.module, node, keeps_value, is_repeated))):
                name, at = f"statement {node.lineno}:{node.col_offset}", nodes.place_of(node)
                suite[index] = ast.Expr(nodes.name(name, at), **at)
                yield name, Piece(code, keeps_value)
                continue
            for statements in inner:
                yield from self._take_pieces(statements, False, is_repeated or isinstance(node, LOOPS))

    def _count_sites(self, node: ast.stmt) -> int:
        return bisect_left(self.sites, (node.end_lineno or 0) + 1) - bisect_left(self.sites, node.lineno)

    def _compile(self, tree: ast.mod) -> CodeType:
        # Only a cell may await. With that flag, `(x async for x in xs)` can turn a whole module into a coroutine.
        awaits = self.module.code.co_flags & CO_COROUTINE
        flags = self.module.flags | (ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if awaits else 0)
        code: CodeType = compile_quietly(tree, flags, self.level, self.module.code.co_filename)
        return code

    def _host(self, tree: ast.mod) -> CodeType:
        """Guards compare functions and defaults by identity, so the constants are the module's own, not copies."""

        def own(constant: object) -> object:
            if type(constant) is CodeType:
                return self._functions.get(constant, constant)
            is_shared = type(constant) in SHARED_KINDS
            return self.module.constants.get(constant_key(constant), constant) if is_shared else constant

        host = self._compile(tree)
        return host.replace(co_consts=tuple(map(own, host.co_consts)))

    @cached_property
    def _functions(self) -> dict[CodeType, CodeType]:
        return dict(zip(inner_code(self.module.code), inner_code(self.grafted), strict=True))
