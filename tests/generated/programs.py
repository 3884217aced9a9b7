"""Whole programs: a few functions and calls of the last one, or else work at the top level."""

import contextlib

from tests.generated import statements, themes  # noqa: F401  (they register their rules)
from tests.generated.expressions import use_of
from tests.generated.functions import KINDS, any_shape, define, define_class
from tests.generated.grammar import THEMES, Program, Scope, indent, table
from tests.generated.helpers import with_helpers
from tests.generated.layout import lay_out
from tests.generated.listing import compiled

CALL = "try:\n    LOG.append({})\nexcept Exception as error:\n    LOG.append(error)\nLIVE[0]"
GLOBALS = ("a", "x", "total", "G")
HIDING_NAMES = ("id", "hash", "limit")  # two builtins, and a name that the module binds

table("definition", {"$function": 4}, deepest=50)
table(
    "top_level",
    {"$for_loop": 8, "$statement": 6, "$while_loop": 2, "LOG.append($consumer)": 2, "LOG.append($object)": 2},
    deepest=50,
)


def generate(random, wrong_calls=True):
    """The source of one program. Its names in capitals come from `world.World`."""
    while True:
        source = draft(Program(random, wrong_calls))
        with contextlib.suppress(SyntaxError):  # a few drafts in a thousand misplace `:=` or `nonlocal`
            compiled(source)
            return source


def draft(program):
    scope = Scope(program).but(numbers=("G",))
    names = [*THEMES, "unseen calls", "unseen calls", "releases"]
    program.themes = tuple(sorted({scope.pick(names) for _ in range(scope.pick((0, 1, 1, 1, 2)))}))
    if "unseen calls" in program.themes and scope.chance(50):
        program.extra_names = HIDING_NAMES
    parts = ["from keyword import *"] if scope.chance(1) else []
    for _ in range(scope.pick((0, 0, 1, 1, 2))):
        program.budget = 6
        parts.append(scope.write("$definition"))
    program.budget = 12 + scope.below(36)
    parts += script(scope) if scope.chance(15) else main_and_its_calls(scope)
    if any("ESCAPE" in part for part in parts):
        parts.append(CALL.format("CALL_ESCAPED[0]"))
    source = with_helpers("\n".join(parts) + "\n")
    return lay_out(source, scope) if scope.chance(20) else source


def main_and_its_calls(scope):
    kind, size = scope.pick(KINDS), 2 + scope.below(3)
    if scope.chance(15):
        text, main = define_class(scope, kind, size)
    else:
        text, main = define(scope, "main", kind, any_shape(scope), "0", size)
    scope.program.budget = 0
    arguments = ("1", "2", "3"), ("VALUE[0]", "VALUE[2]", "1")
    return [text, *(CALL.format(use_of(scope.but(numbers=numbers), main)) for numbers in arguments)]


def script(scope):
    inner = scope.but(numbers=GLOBALS, assignable=GLOBALS, module_variables=GLOBALS)
    inner.may_walrus = inner.runs_outside_loops = True
    lines = ["a, x, total = 1, VALUE[2], 0"]
    for _ in range(2 + scope.below(3)):
        lines.append(inner.write("$top_level") + "\nLIVE[0]" * scope.chance(40))
    lines.append("LOG.append(locals() is globals())" if scope.chance(5) else "LOG.append(total)")
    body = "\n".join(lines)
    return ["if __name__ == '__main__':\n" + indent(body) if scope.chance(40) else body]
