"""Matches the arguments of a call to parameters, as the interpreter would."""

import ast
from typing import NamedTuple


class Match(NamedTuple):
    given: dict[ast.arg, ast.expr]
    defaulted: dict[ast.arg, ast.expr]  # the default's expression
    extra: list[ast.expr]  # for `*args`
    extra_keywords: dict[str, ast.expr]


def defaults(arguments: ast.arguments) -> dict[ast.arg, ast.expr]:
    """In the order in which they are evaluated."""
    positional = arguments.posonlyargs + arguments.args
    pairs = zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=True)
    keyword_pairs = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {parameter: value for parameter, value in (*pairs, *keyword_pairs) if value}


def operands(call: ast.Call) -> list[ast.expr]:
    return call.args + [keyword.value for keyword in call.keywords]


def match(arguments: ast.arguments, call: ast.Call) -> Match | None:
    """None if the call is wrong, or spreads its arguments with `*` or `**`."""
    positional = arguments.posonlyargs + arguments.args
    if any(isinstance(value, ast.Starred) for value in call.args):
        return None
    found = Match(dict(zip(positional, call.args, strict=False)), {}, call.args[len(positional) :], {})
    named = {parameter.arg: parameter for parameter in arguments.args + arguments.kwonlyargs}
    for keyword in call.keywords:
        if keyword.arg is None or named.get(keyword.arg) in found.given or keyword.arg.startswith("__"):
            return None
        if keyword.arg in named:
            found.given[named[keyword.arg]] = keyword.value
        else:
            found.extra_keywords[keyword.arg] = keyword.value
    if found.extra and not arguments.vararg or found.extra_keywords and not arguments.kwarg:
        return None
    available = defaults(arguments)
    for parameter in positional + arguments.kwonlyargs:
        if parameter not in found.given:
            if parameter not in available:
                return None
            found.defaulted[parameter] = available[parameter]
    return found


def with_receiver(call: ast.Call) -> ast.Call:
    """For `shelf.each(visit)`, the call `each(shelf, visit)` that a method gets. Any other call stays as it is."""
    if not isinstance(call.func, ast.Attribute):
        return call
    return ast.Call(call.func, [call.func.value, *call.args], call.keywords)
