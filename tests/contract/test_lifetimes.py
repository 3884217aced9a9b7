"""A value is released when plain Python releases it: before the next call, and no earlier."""

import pytest

from tests.contract.running import assert_rewritten, program
from tests.oracle import assert_same
from tests.passes.checks import rows

SETUP = """
class Resource:
    def __init__(self, name): self.name = name
    def __repr__(self): return self.name
    def __del__(self): print('released', self.name)

class Compared(Resource):
    def __eq__(self, other): return Outcome()

class Source(Resource):
    def __iter__(self): return iter(())

class Makers:
    def __getitem__(self, name): return Compared(name)

makers = Makers()

class Outcome:
    def __bool__(self): return bool(print('tested'))

notes = []

def noted(value):
    notes.append(1)
    return value

def locked():
    try:
        yield from (1, 2, 3)
    finally:
        print('unlocked')

def two():
    yield 'a'
    yield 'b'

def each(items, block):
    for item in items:
        block(item)
"""


@pytest.mark.parametrize(
    "body",
    rows(
        next_closes_its_source="print(next((row for row in locked() if row > 1), k))",
        next_with_a_computed_default="print(next((row for row in locked() if row > 1), xs.copy()))",
        any_closes_its_source="print(any(row > 1 for row in locked()))",
        membership_closes_its_source="print(k in (row for row in locked()))",
        before_the_next_argument="print(any(row > 1 for row in locked()), print('second'))",
        before_the_other_operand="return any(row > 1 for row in locked()) and print('second')",
        before_the_branch="if any(row > 1 for row in locked()): print('branch')",
        in_a_loops_condition="while all(row < k for row in locked()): pass\nprint('after')",
        break_closes_its_source="for y in (row * k for row in locked()): break\nprint('after')",
        map_closes_its_source="print(any(map(lambda row: row > k - 1, locked())))",
        dropped_error_closes_its_source="try: max(row // 0 for row in locked())\n"
        "except ZeroDivisionError: pass\nprint(k)",
        before_a_yield="def items(): yield any(row > 1 for row in locked())\n"
        "for item in outside.look(items()): print(item)",
        last_item="print(max(k for item in map(Resource, 'ab')))",
        unused_default="print(next((x for x in xs), Resource('default')))",
        argument="def size(item): return k\nprint(size(Resource('argument')))",
        local_of_the_callee="def size():\n    held = Resource('local')\n    return k\nprint(size())",
        discarded_result="def make(): return k and Resource('result')\nmake()\nprint('after')",
        rebound_parameter="def size(item):\n    item = k\n    print('rebound')\nsize(Resource('argument'))",
        each_turn="each(map(Resource, 'ab'), lambda item: print(item, k))\nprint('after')",
        default_from_another_copy_of_the_loop="for name in two():\n"
        "    def size(held=Resource(name)): print(k)\n    size()",
        generator_from_another_copy_of_the_loop="for name in two():\n    names = (k for item in [Resource(name)])\n"
        "    if name == 'b': print(list(names))\nprint('after')",
        overwritten_slot="box = [Resource('old')]\ndef put(): box[0] = k\nput()\nprint('after')",
    ),
)
def test_released_in_time(body):
    assert_rewritten(assert_same(program(body, SETUP)))


@pytest.mark.parametrize(
    "body",
    rows(
        unread_argument="def size(item): print('inside', k)\nsize(Resource('argument'))",
        unread_local="def size():\n    held = Resource('local')\n    print('inside', k)\nsize()",
        unread_loop_variable="max(print('turn') or k for item in map(Resource, 'ab'))",
        captured_by_a_function_that_is_never_made="held = Resource('held')\ndef size(): return held and k\n"
        "size()\nprint(k)",
        default_of_a_function_that_is_never_made="def size(held=Resource('default')): return k\nsize()\nprint('after')",
        unread_slot="box = [0, Resource('slot')]\ndef bump(): box[0] += k\nbump()\nprint('after')",
        unread_pack="def size(*args): print('inside', args[0], k)\nsize(1, Resource('extra'))",
        iterable_of_max="max([Resource('a'), Resource('b')], key=lambda item: print('key') or k)",
        item_while_its_comparison_is_tested="return k not in (noted(makers['item']) for x in xs)",
        default_of_next="next((print('item') for x in xs), Resource('default'))",
        generator_in_a_variable="rows = (row * k for row in locked())\nany(rows)\nprint('after', any(x for x in xs))",
        item_of_reduce_until_the_next="functools.reduce(lambda a, b: k, "
        "(noted(print('next') or makers['a']) for x in xs))",
        item_of_reduce_while_others_are_skipped="functools.reduce(lambda a, b: k, "
        "(item for item in map(Resource, 'abc') if print('test') or item.name != 'b'), 0)",
        iterable_of_a_generator_for_a_patched_consumer="globals()['list'] = lambda items: print('patched')\n"
        "items = (x for x in Source('source'))\nlist(items)",
        generator_in_a_variable_whose_map_stops="rows = (row * k for row in locked())\n"
        "list(map(lambda row: next(iter(())), rows))\nprint('after')",
        default_of_the_last_turns_function="for name in 'ab':\n"
        "    def size(held=Resource(name), other=print('default')): return k\n    size()",
        held_by_the_traceback="def size(item): return k // 0\ntry: size(Resource('argument'))\n"
        "except ZeroDivisionError: print('handling')\nprint('after', any(x for x in xs))",
    ),
)
def test_not_released_early(body):
    assert_rewritten(assert_same(program(body, SETUP)))
