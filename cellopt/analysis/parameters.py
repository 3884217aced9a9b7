"""The real parameters that an entry amounts to."""

import ast
from itertools import combinations
from keyword import iskeyword
from typing import NamedTuple

from cellopt import limits
from cellopt.analysis.entry import Argument, Literal, Pack, Plan, packs, plan, refusal
from cellopt.analysis.scopes import Scope, Variable, parameters

MANY = limits.ENTRY_ARGUMENTS + 1
OTHER = "<other>"  # a keyword that no entry mentions

Values = dict[Variable, Argument | Literal]


class Signature(NamedTuple):
    arguments: ast.arguments
    assignments: dict[str, ast.expr]  # the entry's other variables
    plan: Plan


def signature(scope: Scope) -> Signature | None:
    """None unless every valid call does no more than name its arguments and give them literal defaults."""
    args, kwargs = packs(scope)
    counts = [count for count in (range(MANY + 1) if args else [0]) if not refusal(scope, count, ())]
    plain = [found for count in counts if (found := plan(scope, count, ()))]
    if not counts or not len(plain) == len(counts) == counts[-1] - counts[0] + 1:
        return None
    most = plain[-1]
    named = {value.key: variable for variable, value in _values(most).items() if isinstance(value, Argument)}
    if named.keys() != set(range(len(named))) or counts[-1] not in (len(named), MANY):
        return None
    positional = [named[index] for index in range(len(named))]
    defaults = {variable: value for variable, value in _values(plain[0]).items() if isinstance(value, Literal)}
    asked = sorted({key for found in plain for key in found.questions if isinstance(key, str)})
    keywords = {key: taker for key in asked if (taker := _taker(scope, counts[-1], key))}
    takes_others = bool(kwargs) and not refusal(scope, counts[-1], [OTHER])
    if (
        len(set(keywords.values())) != len(asked)
        or len(keywords) > limits.ENTRY_KEYWORDS
        or not (positional or keywords)
    ):
        return None

    # Only calls of up to `MANY` arguments are tried. After `args = args[5:]`, `len(args) > 5` asks about the eleventh.
    if (
        len(named) + sum(abs(each) for each in most.questions if isinstance(each, int) and each >= len(named))
        > limits.ENTRY_ARGUMENTS
        and counts[-1] == MANY
    ):
        return None
    if any(variable not in defaults for variable in positional[counts[0] :]):
        return None

    # Rebinding a parameter would release an argument that `args` keeps, or keep one that `kwargs.pop` has given away.
    if any(_is_rebound(variable, most) for variable in (*positional, *keywords.values())):
        return None

    def refuses(count: int, given: tuple[str, ...]) -> bool:
        """The entry refuses this call, and those that `MANY` and `OTHER` stand for in it."""
        found = refusal(scope, count, given)
        return bool(found and found.keywords <= keywords.keys() and (count < MANY or found.most_arguments < MANY))

    def agrees(count: int, given: tuple[str, ...]) -> bool:
        """For this call, the entry gives each variable what the new parameters would.

        The entry looks only at the number of arguments and at the keywords that it names, never at values.
        """
        if OTHER in given and not takes_others:
            return refuses(count, given)
        found = plan(scope, count, given)
        expected: Values = {**defaults, **{keywords[key]: Argument(key) for key in given if key != OTHER}}
        expected.update({variable: Argument(index) for index, variable in enumerate(positional[:count])})
        if not found or found.resume != most.resume or found.needed - ({kwargs} if takes_others else set()):
            return False
        if not all(
            question in keywords or question in range(-1, limits.ENTRY_ARGUMENTS) for question in found.questions
        ):
            return False
        left = found.values[kwargs] if kwargs and kwargs in found.needed else None
        is_emptied = not isinstance(left, Pack) or {item.key for item in left.items} <= {OTHER}
        return is_emptied and _fingerprint(_values(found)) == _fingerprint(expected)

    choices = [*keywords, OTHER] if kwargs else []
    subsets = [given for size in range(len(choices) + 1) for given in combinations(choices, size)]
    if not all(agrees(count, given) for count in counts for given in subsets):
        return None
    wrong_counts = [count for count in range(MANY + 1) if args and count not in counts]
    if not all(refuses(count, given) for count in wrong_counts for given in subsets):
        return None
    arguments = _arguments(scope, positional, keywords, defaults, counts[-1] == MANY, takes_others)
    assignments: dict[str, ast.expr] = {
        variable.name: ast.Constant(value.value) for variable, value in defaults.items()
    }
    assignments.update({variable.name: ast.Name(key, ast.Load()) for key, variable in keywords.items()})
    for name in [*(variable.name for variable in positional), *keywords]:
        assignments.pop(name, None)
    return Signature(arguments, assignments, most) if arguments else None


def _is_rebound(variable: Variable, entry: Plan) -> bool:
    return bool(variable.deleted or variable.inner_stores or variable.store_ticks[-1:] > [entry.tick])


def _values(found: Plan) -> Values:
    return {variable: value for variable, value in found.values.items() if not isinstance(value, Pack)}


def _fingerprint(values: Values) -> dict[Variable, str]:
    """Unlike the values, this tells 1 from True."""
    return {variable: repr(value) for variable, value in values.items()}


def _taker(scope: Scope, count: int, key: str) -> Variable | None:
    """The variable that a keyword ends up in."""
    found = plan(scope, count, [key])
    values = _values(found) if found else {}
    return next((variable for variable, value in values.items() if repr(value) == repr(Argument(key))), None)


def _arguments(
    scope: Scope,
    positional: list[Variable],
    keywords: dict[str, Variable],
    defaults: dict[Variable, Literal],
    takes_more: bool,
    takes_others: bool,
) -> ast.arguments | None:
    written = scope.arguments
    taken = {*scope.variables, *scope.globals, *(variable.name for variable in scope.free)}
    if any(
        key in taken and key != variable.name or key[:2] == "__" or not key.isidentifier() or iskeyword(key)
        for key, variable in keywords.items()
    ):
        return None
    if not defaults.keys() >= set(keywords.values()) or set(keywords.values()) & set(positional):
        return None
    optional = [variable for variable in positional if variable in defaults]
    if (
        positional
        and written.defaults
        and optional != positional
        or optional != positional[len(positional) - len(optional) :]
    ):
        return None
    if (
        any(parameter.arg in keywords for parameter in parameters(written))
        or positional
        and takes_others
        and written.args
    ):
        return None  # an added parameter would take a keyword meant for `**kwargs`
    added = [ast.arg(variable.name) for variable in positional]
    return ast.arguments(
        written.posonlyargs + ([] if written.args else added),
        written.args + (added if written.args else []),
        written.vararg if takes_more else None,
        written.kwonlyargs + [ast.arg(key) for key in keywords],
        written.kw_defaults + [ast.Constant(defaults[variable].value) for variable in keywords.values()],
        written.kwarg if takes_others else None,
        written.defaults + [ast.Constant(defaults[variable].value) for variable in optional],
    )
