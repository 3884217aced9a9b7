"""Top-level code that a program gets if it mentions the name. Each may mention only later ones."""

import re

from tests.generated.grammar import indent

HELPERS = {
    "Rack": """\
class Rack(Shelf):
    def each(self, block):
        super().each(lambda item: block(item + 1))
    def first(self, test, default=1):
        return test(default)
    def walk(self):
        yield 4""",
    "Crate": "class Crate(Shelf):\n    pass",
    "shelf": "shelf = Shelf([2, 0, 1])",
    "Shelf": "class Shelf:\n    def __init__(self, items):\n        self.items = items",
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
    "both": "def both(left, right):\n    yield from left\n    yield from scaled(right, 2)",
    "scaled": "def scaled(items, factor=3):\n    return (item * factor for item in items)",
    "truthy": "def truthy(items):\n    for item in items:\n        if item:\n            yield item",
    "rows": "def rows(items):\n    with CLOSING[0]:\n        for item in items:\n            yield item",
    "forever": "def forever(value):\n    while True:\n        yield value",
    "clamp": "def clamp(value, top=2):\n    return value if value < top else top",
    "spare": "def spare(value, top=2):\n    return value + top",
    "span": "def span(*args):\n    low, high = args\n    return high - low",
    "push": "def push(heap, item):\n    heapq.heappush(heap, item)\n    return heap[0]",
    "reduce": "from functools import reduce",
    "Counter": "from collections import Counter",
    "deque": "from collections import deque",
    "chain": "from itertools import chain",
    "takewhile": "from itertools import takewhile",
    "prod": "from math import prod",
    **{
        name: f"import {name}"
        for name in ("functools", "itertools", "operator", "collections", "math", "heapq", "bisect", "re")
    },
    "G": "G = 2",
    "limit": "limit = 4",
}
SHELF_METHODS = {
    "weigh": "def weigh(self, scale):\n    return self.first(scale) + sum(scale(item) for item in self.walk())",
    "each": "def each(self, block):\n    for item in self.items:\n        block(item)",
    "first": """\
def first(self, test, default=0):
    for item in self.items:
        if test(item):
            return item
    return default""",
    "walk": "def walk(self):\n    for item in self.items:\n        yield item",
}
NAME = re.compile(r"(?<![.\w])(?<!def )\w+")


def with_helpers(source):
    names = set(NAME.findall(source))
    for name, helper in HELPERS.items():
        if name in names:
            for method, text in SHELF_METHODS.items() if name == "Shelf" else ():
                if f".{method}(" in source + helper:
                    helper += "\n" + indent(text)
            source = f"{helper}\n{source}"
            names.update(NAME.findall(helper))
    return source
