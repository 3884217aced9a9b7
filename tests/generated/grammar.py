"""The template engine: `$rule` in a template is replaced by what that rule writes."""

import functools
import re
from typing import NamedTuple

RULES = {}
THEMES = {}  # for each, the weights that it adds to tables
HOLE = re.compile(r"\$(\w+)")


class Inapplicable(Exception):
    """The rule has nothing to write here; its table picks another template."""


class Function(NamedTuple):
    name: str
    kind: str  # "plain", "generator" or "coroutine"
    calls: tuple[str, ...]  # templates of valid argument lists


class Program:
    """What all scopes of one program share. `random.randrange` is the only source of choice."""

    def __init__(self, random, wrong_calls):
        self.random = random
        self.wrong_calls = wrong_calls
        self.budget = 0  # templates left before tables fall back to their first one
        self.serial = 0
        self.themes = ()
        self.extra_names = ()  # for variables


class Scope:
    """What may be written at one point of a program."""

    numbers = lists = ()  # variables that are very likely bound
    assignable = ()  # number variables that this function may bind
    enclosing = ()  # number variables that `nonlocal` may name
    functions = ()
    slots = ()  # such as `box1[0]`
    shelves = ()  # variables that hold a `Shelf`, or something like one
    module_variables = ("G",)  # number variables that `global` may name
    kind = "module"
    level = depth = 0
    in_loop = may_yield = may_await = may_walrus = may_return = False
    runs_outside_loops = False  # no loop of another function is running

    def __init__(self, program):
        self.program = program

    def but(self, **changes):
        other = Scope(self.program)
        vars(other).update(vars(self), **changes)
        return other

    def below(self, limit):
        return self.program.random.randrange(limit)

    def chance(self, percent):
        return self.below(100) >= 100 - percent

    def pick(self, options):
        require(options)
        return options[self.below(len(options))]

    def fresh(self):
        self.program.serial += 1
        return self.program.serial

    def write(self, template):
        if "$" not in template:
            return template
        return "\n".join(self.write_line(line) for line in template.split("\n"))

    def write_line(self, line):
        newline = "\n" + line[: len(line) - len(line.lstrip())]
        return HOLE.sub(lambda hole: RULES[hole[1]](self).replace("\n", newline), line)


def require(condition):
    if not condition:
        raise Inapplicable


def indent(text):
    return "    " + text.replace("\n", "\n    ")


def rule(function):
    RULES[function.__name__] = function
    return function


def theme(name, **tables):
    for table_name, weights in tables.items():
        THEMES.setdefault(name, {}).setdefault(table_name, {}).update(weights)


def table(name, weights, deepest=5):
    """A rule that picks a template by weight. The first must always apply, and end the recursion."""

    @functools.cache
    def templates_for(themes):
        parts = [weights, *(THEMES[each].get(name, {}) for each in themes)]
        return [template for part in parts for template, weight in part.items() for _ in range(weight)]

    def choose(scope):
        templates = templates_for(scope.program.themes)
        scope.depth += 1
        try:
            for _ in range(4):
                if scope.program.budget <= 0 or scope.below(deepest) < scope.depth - 2:
                    break
                scope.program.budget -= 1
                try:
                    return scope.write(scope.pick(templates))
                except Inapplicable:
                    pass
            return scope.write(templates[0])
        finally:
            scope.depth -= 1

    RULES[name] = choose
