"""Lowers a call that no pass has taken."""

import ast

from cellopt import versions
from cellopt.analysis.captures import exact_type
from cellopt.analysis.wrong_calls import fails_on_builtin_types
from cellopt.ir import nodes
from cellopt.ir.markers import Kind, Marker
from cellopt.ir.nodes import Place
from cellopt.rewrite.core.bindings import Binding
from cellopt.rewrite.core.cursor import Cursor
from cellopt.rewrite.lower.expressions import copied, expr, operands, saving_stars, strict

METHOD_CALL_ARGUMENTS = 30


def call_place(cx: Cursor, node: ast.Call) -> Place:
    """A method call that spans lines starts at the method's name (`update_start_location_to_match_attr`)."""
    at, method = cx.at(node), node.func
    if cx.in_model or not isinstance(method, ast.Attribute) or method.end_lineno == node.lineno:
        return at
    spreads = any(type(value) is ast.Starred for value in node.args) or any(not word.arg for word in node.keywords)
    is_imported = isinstance(method.value, ast.Name) and method.value.id in cx.job.module.imports
    if spreads or is_imported or len(node.args) + len(node.keywords) + bool(node.keywords) >= METHOD_CALL_ARGUMENTS:
        return at
    named = cx.at(method)
    return at | {"lineno": named["end_lineno"], "col_offset": named["end_col_offset"] - len(method.attr)}


def is_open_coded(node: ast.Call) -> bool:
    is_known = isinstance(node.func, ast.Name) and node.func.id in versions.OPEN_CODED
    return is_known and not node.keywords and [*map(type, node.args)] == [ast.GeneratorExp]


def written_call(cx: Cursor, node: ast.Call) -> ast.expr:
    method = node.func
    is_written = isinstance(method, ast.Attribute) and method not in cx.substitutes
    callee = strict(cx, method) if is_written else expr(cx, method)
    if isinstance(callee, ast.Attribute) and isinstance(method, ast.Attribute) and cx.is_atom(callee.value):
        if (kind := exact_type(method.value, cx.facts)) and hasattr(kind, method.attr):
            cx.job.atoms[callee] = Binding()  # this lookup cannot fail or change, so it need not be saved
    elif isinstance(callee, ast.Attribute) and not isinstance(method, ast.Attribute):
        # It must not be compiled as a method call.
        callee = callee.value if cx.is_atom(callee) else cx.spill(callee)
    # With its callee saved, the compiler would not recognise the first, and the second would fail in other words.
    if is_open_coded(node) or fails_on_builtin_types(node):
        cx = cx.but(may_rewrite=False)
    # A mapping is merged before the keywords that follow it are evaluated.
    spread = next((index + 1 for index, word in enumerate(node.keywords) if not word.arg), len(node.keywords))
    parts = [*node.args, *(word.value for word in node.keywords)]
    direct = len(node.args) + spread
    save = saving_stars(cx.at(node), len(node.args) > 1)
    values = operands(cx, parts[:direct], [callee], save) + copied(cx, parts[direct:])
    words = [
        ast.keyword(word.arg, value, **cx.at(word))
        for word, value in zip(node.keywords, values[len(node.args) + 1 :], strict=True)
    ]
    at = cx.at(node) if type(values[0]) is ast.Attribute else call_place(cx, node)
    if type(pair := values[0]) is Marker and pair.kind is Kind.PAIR:
        # It may have been made under another tag, and the compiler moves a method call whose name is on another line.
        values[0] = nodes.marker(pair.value, pair.kind, at, pair.data)
    made = ast.Call(values[0], values[1 : len(node.args) + 1], words, **at)
    return made if at == cx.at(node) else cx.opaque(made, cx.at(node))  # what uses the result blames all of it
