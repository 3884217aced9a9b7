"""What the contract lets depend on a program's text. Most is worked out only when two runs differ."""

import ast
import dis
import re
import types
from functools import cached_property, lru_cache

from tests.oracle import compile_plain

LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
BUILTIN_LOOP = re.compile(r"\b(map|filter|reduce|takewhile|dropwhile)\(|\bkey=|\blazy\d")

compiled = lru_cache(maxsize=1)(compile_plain)  # a program is compiled to check its draft, and then to run


def nested_code(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_code(constant)


def span(node):
    return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)


def makes_unseen_call(node):
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("UNSEEN", "REPORT.info"):
        return True
    deferred = ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef
    return any(makes_unseen_call(child) for child in ast.iter_child_nodes(node) if not isinstance(child, deferred))


class Listing:
    def __init__(self, source):
        self.source = source
        self.code = compiled(source)

    @cached_property
    def nodes(self):
        return [node for node in ast.walk(ast.parse(self.source)) if hasattr(node, "lineno")]

    @cached_property
    def module_names(self):
        return {
            step.argval
            for code in nested_code(self.code)
            for step in dis.get_instructions(code)
            if step.opname == "STORE_GLOBAL" or (step.opname == "STORE_NAME" and code is self.code)
        }

    @cached_property
    def loop_variables(self):
        loops = (node for node in ast.walk(ast.parse(self.source)) if isinstance(node, ast.For | ast.comprehension))
        return {node.id for loop in loops for node in ast.walk(loop.target) if isinstance(node, ast.Name)}

    def module_binds(self, name):
        return "import *" in self.source or name in self.module_names

    def around(self, position):
        """The nodes that hold an instruction's position, outermost first."""
        if None in position:
            return []
        line, end_line, column, end_column = position
        return [
            node for node in self.nodes if span(node)[0] <= (line, column) and (end_line, end_column) <= span(node)[1]
        ]

    def parameters_being_bound(self, position):
        """Within the arguments of a call, an inlined callee may have some of its parameters already."""
        calls = [node for node in self.around(position) if isinstance(node, ast.Call)]
        return {node.arg for node in self.nodes if isinstance(node, ast.arg)} if len(calls) > 1 else set()

    def is_in_seen_loop(self, position):
        """Whether a loop of the same function holds the position, and has no unseen call written in it."""
        for node in reversed(self.around(position)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                break
            is_simple = isinstance(node, ast.expr) or (isinstance(node, ast.stmt) and not hasattr(node, "body"))
            if isinstance(node, LOOPS) or (is_simple and BUILTIN_LOOP.search(ast.unparse(node))):
                # The iterable of a `for` is evaluated before the loop.
                repeated = node.body if isinstance(node, ast.For | ast.AsyncFor) else [node]
                if not any(map(makes_unseen_call, repeated)):
                    return True
        return False
