"""The real parameters that an entry amounts to."""

import ast
from typing import NamedTuple

from cellopt.analysis.entry import MOST_ARGUMENTS, Argument, Literal, Pack, Plan, packs, plan
from cellopt.analysis.scopes import Scope, Variable, parameters


class Signature(NamedTuple):
    arguments: ast.arguments
    assignments: dict[str, str | Literal]  # variables that take the value of a parameter, or a constant
    resume: int
    builtins: frozenset[str]


def signature(scope: Scope) -> Signature | None:
    """None unless every valid call does no more than name its arguments and give them literal defaults."""
    written, (args, kwargs) = scope.arguments, packs(scope)
    counts = range(MOST_ARGUMENTS + 2) if args else [0]
    accepted = {count: found for count in counts if (found := plan(scope, count, ()))}
    if not accepted or MOST_ARGUMENTS + 1 in accepted or len(accepted) != max(accepted) - min(accepted) + 1:
        return None
    fewest, most = accepted[min(accepted)], accepted[max(accepted)]
    named = {value.key: variable for variable, value in _values(most).items() if isinstance(value, Argument)}
    defaults = {variable: value for variable, value in _values(fewest).items() if isinstance(value, Literal)}
    if len(named) != max(accepted) or args and written.defaults and min(accepted):
        return None
    positional = [named[index] for index in range(len(named))]

    def amounts(found: Plan | None, given: dict[Variable, Argument]) -> bool:
        expected = {variable: (defaults | given).get(variable) for variable in _values(most)}
        if not found or found.resume != most.resume or found.needed - {kwargs}:
            return False
        return _values(found).keys() == expected.keys() and all(
            repr(value) == repr(expected[variable]) for variable, value in _values(found).items()
        )

    def leading(count: int) -> dict[Variable, Argument]:
        return {variable: Argument(index) for index, variable in enumerate(positional[:count])}

    if not all(amounts(found, leading(count)) for count, found in accepted.items()):
        return None
    keywords = _keywords(scope, most, max(accepted)) if kwargs else {}
    is_open = bool(kwargs and plan(scope, max(accepted), ("<other>",)))
    # What one keyword does must not depend on the others.
    subsets = [[key for bit, key in enumerate(keywords) if mask >> bit & 1] for mask in range(1 << len(keywords))][:256]
    for count in accepted:
        for subset in subsets:
            given = leading(count) | {keywords[key]: Argument(key) for key in subset}
            found = plan(scope, count, subset)
            if not amounts(found, given) or not found or kwargs in found.needed and found.values[kwargs].items:  # type: ignore[index, union-attr]
                return None
    if len(keywords) > 8 or kwargs in most.needed and not is_open:
        return None
    return _build(scope, most, positional, keywords, defaults, is_open)


def _values(found: Plan) -> dict[Variable, Argument | Literal]:
    return {variable: value for variable, value in found.values.items() if not isinstance(value, Pack)}


def _keywords(scope: Scope, most: Plan, count: int) -> dict[str, Variable]:
    """Every string in the entry that makes a difference as a keyword, with the variable that it ends up in."""
    entry = scope.node.body[: most.resume]  # type: ignore[attr-defined]
    constants = (node.value for statement in entry for node in ast.walk(statement) if isinstance(node, ast.Constant))
    other = plan(scope, count, ("<other>",))
    keywords = {}
    for key in dict.fromkeys(value for value in constants if isinstance(value, str)):
        found = plan(scope, count, (key,))
        if bool(found) != bool(other) or found and other and repr(found.values.values()) != repr(other.values.values()):
            takers = [variable for variable, value in _values(found).items() if value == Argument(key)] if found else []
            if takers or not (found and other and repr([*_values(found).values()]) == repr([*_values(other).values()])):
                keywords[key] = takers[0] if takers else Variable(key, scope)
    return keywords


def _build(
    scope: Scope,
    most: Plan,
    positional: list[Variable],
    keywords: dict[str, Variable],
    defaults: dict[Variable, Literal],
    is_open: bool,
) -> Signature | None:
    written = scope.arguments
    taken = {parameter.arg for parameter in parameters(written)}
    if any(variable not in defaults for variable in keywords.values()) or set(keywords.values()) & set(positional):
        return None
    for key, variable in keywords.items():
        clashes = key != variable.name and (key in scope.variables or key in scope.globals or key in {v.name for v in scope.free})
        if clashes or key in taken or not key.isidentifier() or key.startswith("__"):
            return None
    added = [ast.arg(variable.name) for variable in positional]
    # Beside `**kwargs`, an added parameter must not take a keyword; and then a written one could not either.
    if added and written.kwarg and written.args:
        if is_open or any(variable.name in keywords for variable in positional):
            return None
    only_positional = bool(added and written.kwarg and not written.args)
    arguments = ast.arguments(
        written.posonlyargs + (added if only_positional else []),
        written.args + ([] if only_positional else added),
        None,
        written.kwonlyargs + [ast.arg(key) for key in keywords],
        written.kw_defaults + [ast.Constant(defaults[variable].value) for variable in keywords.values()],
        written.kwarg if is_open else None,
        written.defaults + [ast.Constant(defaults[variable].value) for variable in positional if variable in defaults],
    )
    assignments: dict[str, str | Literal] = {variable.name: key for key, variable in keywords.items() if variable.name != key}
    for variable, value in _values(most).items():
        if variable not in positional and variable not in keywords.values():
            assignments[variable.name] = value if isinstance(value, Literal) else positional[int(value.key)].name
    return Signature(arguments, assignments, most.resume, most.builtins)
