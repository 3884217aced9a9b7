"""Shows a folded entry as the signature that it amounts to."""

import ast

from cellopt.analysis.parameters import signature
from cellopt.analysis.scopes import Scope
from cellopt.ir.readable_text import remark

Def = ast.FunctionDef | ast.AsyncFunctionDef
ENTRY, RESUME = "<entry>", "<resume {}>"  # remarks that stand for the markers
FOLDED = "# unpacked in one step; a wrong call still runs the written checks"
FOLDED_WITHOUT_KEYWORDS = "# set in one step if no keyword is given; other calls still run the written lines"
SKIP_FROM, SKIP_TO = "# folded: one dispatch lets the usual calls skip from here", "# ... to here"


def _mark(statement: ast.stmt) -> str:
    match statement:
        case ast.Expr(ast.Name(text)) if text.startswith("<"):
            return text
    return ""


def show_entries(tree: ast.AST, outermost: Scope) -> None:
    """`tree` has a remark where each of the entry's markers was."""
    scopes = [scope for scope in outermost.descendants() if isinstance(scope.node, Def)]
    for node in [node for node in ast.walk(tree) if isinstance(node, Def)]:
        marks = list(map(_mark, node.body))
        if ENTRY not in marks:
            continue
        name = node.name.partition(".")[0]
        alike = [s for s in scopes if s.name == name and s.node.col_offset == node.col_offset]  # type: ignore[attr-defined]
        real = signature(alike[0]) if len(alike) == 1 else None
        if real and (end := RESUME.format(real.plan.resume)) in marks:
            node.args = real.arguments
            steps = [ast.Assign([ast.Name(name, ast.Store())], value) for name, value in real.assignments.items()]
            folded = remark(FOLDED_WITHOUT_KEYWORDS if real.plan.reads_keywords else FOLDED)
            node.body[marks.index(ENTRY) : marks.index(end) + 1] = [folded, *steps]
            node.body = [statement for statement in node.body if not _mark(statement)]
        else:
            node.body = [
                remark(SKIP_FROM if mark == ENTRY else SKIP_TO) if mark else statement
                for mark, statement in zip(marks, node.body, strict=True)
            ]
