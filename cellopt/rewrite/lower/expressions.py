"""Lowers expressions. A pass may emit statements in the middle of one, so what was evaluated earlier is saved."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from cellopt.analysis.captures import is_bound
from cellopt.ir import nodes
from cellopt.ir.nodes import Place, Unobservable
from cellopt.rewrite.core.bindings import Const, Local
from cellopt.rewrite.core.cursor import Cursor

SMALL_DISPLAY = 14  # the compiler builds larger dicts and sets item by item, hashing as it goes
FOLDED: dict[type, Callable[[int, int], int]] = {ast.Add: int.__add__, ast.Sub: int.__sub__, ast.Mult: int.__mul__}


def expr(cx: Cursor, node: ast.expr) -> ast.expr:
    if node in cx.substitutes:
        return cx.substitutes[node]
    if type(node) is not ast.Name and is_clean(cx, node):
        return node
    start = len(cx.temps)
    for rule in cx.job.rules.expressions.get(type(node), ()):
        if (value := rule(cx, node)) is not None:
            return cx.end_call(value, start, cx.at(node)) if cx.temps[start:] else value
    return (cx.job.rules.as_written.get(type(node)) or LOWERINGS.get(type(node), strict))(cx, node)


def is_clean(cx: Cursor, node: ast.AST) -> bool:
    """The node can be taken over as it is."""
    return not cx.tag and cx.scope is cx.unit.scope and node not in cx.job.dirty and not cx.substitutes


def copied(cx: Cursor, node: Any) -> Any:
    """Lower something that is evaluated where no statement can go: a target, a pattern, a guard."""
    if isinstance(node, list):
        return [copied(cx, item) for item in node]
    if isinstance(node, ast.expr):
        return expr(cx.in_place(), node)
    if not isinstance(node, ast.AST) or not node._fields:
        return node
    fields = {field: copied(cx, value) for field, value in ast.iter_fields(node)}
    if node in cx.facts.variable and (name := stored_name(cx, node, "")) and not isinstance(node, ast.alias):
        fields["rest" if isinstance(node, ast.MatchMapping) else "name"] = name
    return nodes.rebuilt(node, cx.at(node) if hasattr(node, "lineno") else None, **fields)


def stored_name(cx: Cursor, node: ast.AST, written: str) -> str:
    binding = cx.binding(node)
    if binding is None:
        return written
    assert isinstance(binding, Local), written
    binding.is_filled = True
    return binding.name


def operands(
    cx: Cursor,
    parts: Sequence[ast.expr],
    first: Sequence[ast.expr] = (),
    save: Callable[[Cursor, ast.expr], ast.expr] = Cursor.spill,
) -> list[ast.expr]:
    """Lower `parts`, which are evaluated in order after the already lowered `first`."""
    values, saved = list(first), 0
    for part in parts:
        start = len(cx.out)
        value = expr(cx, part)
        if len(cx.out) > start and not all(isinstance(statement, Unobservable) for statement in cx.out[start:]):
            earlier = cx.branch()
            values[saved:] = [save(earlier, value) for value in values[saved:]]
            cx.out[start:start] = earlier.out
            saved = len(values)
        values.append(value)
    return values


def saving_stars(at: Place, is_drained: bool = True) -> Callable[[Cursor, ast.expr], ast.expr]:
    """`*items` is drained before the next operand is evaluated, unless it is all the positional arguments of a call."""

    def save(cx: Cursor, value: ast.expr) -> ast.expr:
        if not isinstance(value, ast.Starred):
            return cx.spill(value)
        items = ast.Tuple([value], nodes.LOAD, **at) if is_drained else value.value
        return ast.Starred(cx.spill(items, "items"), nodes.LOAD, **nodes.place_of(value))

    return save


def strict(cx: Cursor, node: ast.expr) -> ast.expr:
    """An expression that evaluates each of its fields once, in order."""
    fields = [(field, value) for field, value in ast.iter_fields(node) if isinstance(value, ast.expr)]
    values = operands(cx, [value for _, value in fields])
    return nodes.rebuilt(node, cx.at(node), **{field: value for (field, _), value in zip(fields, values, strict=True)})


def _name(cx: Cursor, node: ast.Name) -> ast.expr:
    at, variable = cx.at(node), cx.facts.variable.get(node)
    if variable is None:
        return nodes.runtime(node.id, at) if cx.in_model else ast.Name(node.id, node.ctx, **at)
    binding = cx.lookup(variable)
    if type(node.ctx) is not ast.Load:
        return ast.Name(stored_name(cx, node, node.id), node.ctx, **at)
    if isinstance(binding, Local) and cx.scope is variable.scope and not is_bound(node, variable):
        return nodes.name(binding.name, at)
    return binding.read(cx, at)


def _sequence(cx: Cursor, node: ast.Tuple | ast.List | ast.Set) -> ast.expr:
    if isinstance(node, ast.Set) and (len(node.elts) > SMALL_DISPLAY or ast.Starred in map(type, node.elts)):
        cx = cx.in_place()
    at = cx.at(node)
    return nodes.rebuilt(node, at, elts=operands(cx, node.elts, save=saving_stars(at)))


def _dict(cx: Cursor, node: ast.Dict) -> ast.expr:
    if len(node.keys) > SMALL_DISPLAY or None in node.keys:
        cx = cx.in_place()
    parts = iter(operands(cx, [part for pair in zip(node.keys, node.values, strict=True) for part in pair if part]))
    pairs = [(key and next(parts), next(parts)) for key in node.keys]
    return ast.Dict([key for key, _ in pairs], [value for _, value in pairs], **cx.at(node))


def _formatted(cx: Cursor, parts: Sequence[ast.expr]) -> list[ast.expr]:
    """Each part is formatted before the next is evaluated, so only the first can have statements before it."""
    values = []
    for part in parts:
        values.append(expr(cx, part))
        if type(part) is not ast.Constant:
            cx = cx.in_place()
    return values


def _save_field(cx: Cursor, field: ast.expr) -> ast.expr:
    """Joining makes an exact `str`, which a second formatting leaves alone."""
    if isinstance(field, ast.Constant):
        return field
    at = nodes.place_of(field)
    text = ast.JoinedStr([field, ast.FormattedValue(cx.opaque(nodes.constant("", at), at), -1, **at)], **at)
    return ast.FormattedValue(cx.spill(text, "text"), -1, **at)


def _string(cx: Cursor, node: ast.JoinedStr) -> ast.expr:
    return nodes.rebuilt(node, cx.at(node), values=operands(cx, node.values, save=_save_field))


def _template(cx: Cursor, node: Any) -> ast.expr:
    return nodes.rebuilt(node, cx.at(node), values=_formatted(cx, node.values))


def _field(cx: Cursor, node: ast.FormattedValue) -> ast.expr:
    value = expr(cx, node.value)
    return nodes.rebuilt(node, cx.at(node), value=value, format_spec=copied(cx, node.format_spec))


def _binary(cx: Cursor, node: ast.BinOp) -> ast.expr:
    if type(node.op) is ast.Mod and type(node.right) is ast.Tuple and not _is_computed(node.left):
        # The compiler turns this into an f-string, if the left operand is or becomes a constant.
        text = expr(cx, node.left)
        fields = _formatted(cx if type(text) is ast.Constant else cx.in_place(), node.right.elts)
        return ast.BinOp(text, node.op, nodes.rebuilt(node.right, cx.at(node.right), elts=fields), **cx.at(node))
    value = strict(cx, node)
    assert isinstance(value, ast.BinOp)
    left, right = _integer(cx, value.left), _integer(cx, value.right)
    if (
        cx.activation.inlined
        and left is not None
        and right is not None
        and type(node.op) in FOLDED
        and _is_computed(node)
    ):
        return Const(nodes.constant(FOLDED[type(node.op)](left, right), cx.at(node))).read(cx, cx.at(node))
    return value


def _integer(cx: Cursor, value: ast.expr) -> int | None:
    atom = cx.job.atoms.get(value)
    number = getattr(atom.value if isinstance(atom, Const) else value, "value", None)
    return number if type(number) is int and abs(number) < 2**32 else None


def _is_computed(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Name) for part in ast.walk(node))


def _walrus(cx: Cursor, node: ast.NamedExpr) -> ast.expr:
    return ast.NamedExpr(copied(cx, node.target), expr(cx, node.value), **cx.at(node))


LOWERINGS: dict[type, Callable[[Cursor, Any], Any]] = {
    ast.Name: _name,
    ast.Constant: lambda cx, node: ast.Constant(node.value, node.kind, **cx.at(node)),
    ast.Tuple: _sequence,
    ast.List: _sequence,
    ast.Set: _sequence,
    ast.Dict: _dict,
    getattr(ast, "TemplateStr", ast.JoinedStr): _template,
    ast.JoinedStr: _string,
    ast.FormattedValue: _field,
    getattr(ast, "Interpolation", ast.FormattedValue): _field,
    ast.BinOp: _binary,
    ast.NamedExpr: _walrus,
}
