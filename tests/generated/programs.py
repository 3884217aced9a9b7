"""Whole programs: the helpers they mention, a few functions, and calls of the last one."""

import contextlib
import re

from tests.generated import statements  # noqa: F401  (registers its rules)
from tests.generated.expressions import use_of
from tests.generated.functions import KINDS, any_shape, define, define_class
from tests.generated.grammar import Program, Scope
from tests.oracle import compile_plain

HELPERS = {
    "note": "def note(value):\n    LOG.append(value)\n    return value",
    "pack": "def pack(*args, **kwargs):\n    return args, kwargs",
    "Pair": "class Pair:\n    def __init__(self, left, right):\n        self.total = left + right",
    "each": "def each(items, block):\n    for item in items:\n        block(item)",
    "twice": "def twice(block, value, extra=0):\n    return block(block(value)) + extra",
    "inject": """\
def inject(items, result, block):
    for item in items:
        result = block(result, item)
    return result""",
    "find": """\
def find(items, test, default=0):
    for item in items:
        if test(item):
            return item
    return default""",
    "passing": """\
def passing(target):
    def wrapper(*args, **kwargs):
        return target(*args, **kwargs)
    return wrapper""",
    "counting": """\
def counting(target):
    @functools.wraps(target)
    def wrapper(*args, **kwargs):
        LOG.append('called')
        return target(*args, **kwargs)
    return wrapper""",
    "reduce": "from functools import reduce",
    "functools": "import functools",
    "itertools": "import itertools",
    "operator": "import operator",
    "G": "G = 2",
}
CALL = "try:\n    LOG.append({})\nexcept Exception as error:\n    LOG.append(error)\nLIVE[0]"


def generate(random, wrong_calls=True):
    """The source of one program. Its names in capitals come from `world.World`."""
    while True:
        source = draft(Program(random, wrong_calls))
        with contextlib.suppress(SyntaxError):  # about one draft in a thousand misplaces `:=` or `nonlocal`
            compile_plain(source)
            return source


def draft(program):
    scope = Scope(program).but(numbers=("G",))
    parts = []
    for _ in range(scope.below(3)):
        program.budget = 6
        parts.append(scope.write("$function"))
    program.budget = 15 + scope.below(45)
    kind, size = scope.pick(KINDS), 2 + scope.below(4)
    if scope.chance(20):
        text, main = define_class(scope, kind, size)
    else:
        text, main = define(scope, "main", kind, any_shape(scope), "0", size)
    parts.append(text)
    program.budget = 0
    for numbers in (("1", "2", "3"), ("VALUE[0]", "VALUE[2]", "1")):
        parts.append(CALL.format(use_of(scope.but(numbers=numbers), main)))
    source = "\n".join(parts) + "\n"
    if "ESCAPE" in source:
        source += CALL.format("CALL_ESCAPED[0]") + "\n"
    for name, helper in HELPERS.items():
        if re.search(rf"(?<![.\w]){name}\b", source):
            source = f"{helper}\n{source}"
    return source
