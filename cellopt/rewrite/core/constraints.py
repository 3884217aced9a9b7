"""Rewriting is optimistic. What turns out not to work is noted here, and the function is rewritten again."""

import ast

from cellopt.analysis.scopes import Scope, Variable


class Constraints:
    """What earlier attempts at one function found. Each attempt assumes that everything else works."""

    def __init__(self) -> None:
        self.materialized: dict[ast.AST, str] = {}  # definitions that stay as written, and why
        self.keeps_frame: dict[Scope, str] = {}  # scopes that are not inlined, and why
        self.lifted: set[ast.AST] = set()  # local functions with a call that cannot be inlined
        self.made_in_loop: set[ast.AST] = set()  # so a call earlier in the loop's body may come after the making
        self.tests_own_base_case: set[ast.AST] = set()  # lifted functions with a caller that has no room to test it
        self.needs_own_cell: set[Variable] = set()
        self.may_replace_variables = True  # False is the last resort: every variable stays as written
