"""The frame of each entry that an error has left shows that call's variables, and stands at the line that failed."""

import inspect
import sys
import traceback
from types import FunctionType, GeneratorType

import pytest

from tests.contract import outside
from tests.contract.running import both_ways, program, run
from tests.oracle import assert_same
from tests.passes.checks import rows

SETUP = """
def each(items, block):
    for item in items:
        block(item)

def span(*args, **options):
    if len(args) > 2: raise TypeError('too many')
    start = args[0]
    stop = args[1] if len(args) > 1 else 10
    step = options.pop('step', 1)
    return (stop - start) // step

def shares(items, budget):
    for item in items:
        yield budget // item

class Tree:
    def __init__(self, items):
        self.items = items

    def walk(self):
        for item in self.items:
            yield item

    def visit(self, block):
        for item in self.items:
            block(item)

class Catcher:
    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.error = error
        return True

def drive(coroutine):
    coroutine.send(None)
"""
FAILING = rows(
    generator="return max(k // x for x in xs)",
    two_loops="return max(y // x for x in xs for y in xs)",
    nested_generators="return max(max(y // x for y in xs) for x in xs)",
    chained_generators="return max(y + 1 for y in (k // x for x in xs))",
    consumer_fails="return max(x or None for x in xs)",
    iterable_fails="return max(x for x in k)",
    unpacking_fails="return max(a for a, b in [(1, 2), (3,)])",
    function="def share(x, by=1):\n    part = x * by\n    return k // part\nreturn share(0)",
    rebound_parameter="def share(x):\n    x -= 1\n    return k // x\nreturn share(1)",
    constant_argument="def share(x, label): return k // x\nreturn share(0, 'unread')",
    captured_constant="zero = 0\ndef share(x): return x // zero\nreturn share(k)",
    nonlocal_variable="n = 1\ndef drop():\n    nonlocal n\n    n -= 1\n    return k // n\nreturn drop()",
    shadowed_name="x = 'own'\nreturn max(k // x for x in xs), x",
    two_functions_deep="def inner(b): return k // b\ndef outer(a): return inner(a - 1)\nreturn outer(1)",
    owner_fails_afterwards="total = max(x * k for x in xs)\nreturn total // 0",
    owner_raises_in_a_fused_loop="for y in (x * k for x in xs):\n    raise KeyError(y)",
    list_box="box = [0, 'a']\ndef bump():\n    box[0] += k\n    return box[0] // 0\nbump()",
    dict_box="state = {'n': 0}\ndef bump(): state['n'] += k\nbump()\nreturn state['n'] // 0",
    packs="return span(1, 5, step=0)",
    local_packs="def share(*args, **options): return args[0] // options['by'] + k\nreturn share(1, 2, by=0)",
    keyword_only="def share(a, /, b, *, by): return k // by\nreturn share(1, 2, by=0)",
    lifted_function="def walk(n): return k // n + walk(n - 1)\nreturn walk(2)",
    lifted_with_unseen_call="def share(x): return outside.look(k) // x\nreturn share(1), share(0)",
    sort_key="return sorted(xs, key=lambda x: k // x)",
    map="return list(map(lambda item: k // item, xs))",
    filter="return list(filter(lambda item: k // item, xs))",
    map_in_a_variable="shares = map(lambda item: k // item, xs)\nreturn list(shares)",
    filter_in_a_variable="kept = filter(lambda item: k // item, xs)\nreturn max(kept)",
    generator_in_a_variable="shares = (k // x for x in xs)\nreturn max(shares)",
    reduce="return functools.reduce(lambda total, item: total + k // item, xs, 0)",
    module_function="each(xs, lambda x: k // x)",
    generator_function="def shares(items):\n    for item in items:\n        yield k // item\nreturn list(shares(xs))",
    coroutine="async def main():\n    async def share(x): return k // x\n    return await share(0)\ndrive(main())",
    stop_iteration="return list(next(iter([])) + k for x in xs)",
    not_yet_bound="def share(x):\n    part = k // x\n    return part\nreturn share(1), share(0)",
    bound_on_one_path="def share(x):\n    if x: part = x\n    return k // (x * (x - 2))\n"
    "for x in xs[::-1][1:]: share(x)",
    unbound_on_this_path="def share(x):\n    if x: part = x\n    return k // x\nfor x in xs: share(x)",
    deleted="def share(x):\n    y = x\n    del x\n    return k // y\nreturn share(0)",
    unbound_capture="def share(x): return k // x + later\nshare(0)\nlater = 1",
    variable_holds_an_error="def share(problem): return k // 0\nreturn share(NameError('a value'))",
    variable_holds_a_caught_error="def share(x):\n    try: int(x)\n    except ValueError as e: problem = e\n"
    "    return k // 0\nreturn share('a')",
    unbound_cell="def share(x):\n    if x: get = lambda: x + part\n    part = k // x\n    return get\nreturn share(0)",
    map_in_a_variable_of_inlined_code="def total(items):\n    shares = map(lambda x: k // x, items)\n"
    "    return list(shares)\nreturn total(xs)",
    box_of_inlined_code="def count():\n    box = [0]\n    def bump(): box[0] += k\n    bump()\n"
    "    return box[0] // 0\nreturn count()",
    box_in_a_frame_that_kept_its_error="def kept(k):\n    box = [0]\n    def bump(): box[0] += k\n    bump()\n"
    "    try: k // 0\n    except ZeroDivisionError as e: return e\nraise outside.look(kept)(k)",
    map_in_a_frame_that_kept_its_error="def kept(xs):\n    ones = map(lambda x: 1, xs)\n    any(x for x in ones)\n"
    "    try: 1 // 0\n    except ZeroDivisionError as e: return e\nany(x for x in xs)\nraise outside.look(kept)(xs)",
    comprehension_under_a_finally="try: any(x > 9 for y in xs for x in [k // z for z in xs])\nfinally: print(k)",
    comprehension_in_a_finally="try: xs[9]\nfinally: any(x > 9 for y in xs for x in [k // z for z in xs])",
    comprehension_in_async_def="async def main(): any(x > 9 for y in xs for x in [k // z for z in xs])\ndrive(main())",
    module_generator="for share in shares(xs, k): pass",
    method="Tree(xs).visit(lambda x: k // x)",
    base_case="def walk(n):\n    if n < 1: return k // n\n    return walk(n - 1)\nreturn walk(2)",
    comprehension_hides_a_parameter="def share(y): return [k // y for y in xs]\nreturn share(5)",
    captured_loop_variable="return list((lambda: x, k // x) for x in xs)",
    folded_entry="def share(a, **options):\n    by = options.pop('by', 0)\n    to = options.pop('to', 0)\n"
    "    if options: raise TypeError\n    return a // by\nreturn outside.look(share)(1, to=2)",
    thrown_into_a_generator="def items():\n    for y in (x * k for x in xs): yield y\n"
    "started = outside.look(items())\nnext(started)\nstarted.throw(KeyError)",
    caught_inside_and_returned="def share(x):\n    try: return k // x\n    except ZeroDivisionError as e: return e\n"
    "raise share(0)",
    caught_inside_and_chained="def share(x):\n    try: return k // x\n    except ZeroDivisionError: raise KeyError(x)\n"
    "share(0)",
    through_an_inner_finally="def share(x):\n    try: return k // x\n    finally: x = 'cleaned'\nshare(0)",
    through_the_owners_finally="try: return max(k // x for x in xs)\nfinally: xs = 'cleaned'",
    caught_by_the_owner="try: max(k // x for x in xs)\nexcept ZeroDivisionError as error: raise KeyError from error",
    capture_rebound_in_a_finally="try:\n    for y in (k // x for x in xs): pass\nfinally: k = 'cleaned'",
    capture_rebound_in_a_handler="try: max(k // x for x in xs)\nexcept ZeroDivisionError:\n    k = 'new'\n    raise",
    capture_deleted_with_its_handler="try: xs[9]\nexcept IndexError as e: max(len(e.args) // x for x in xs)",
    capture_rebound_after_a_with="n = 0\ndef bump():\n    nonlocal n\n    n += 1\n    return k // (n - 1)\n"
    "with Catcher() as catcher: bump()\nbump()\nraise catcher.error",
    capture_of_inlined_code_rebound="def count(n):\n    def share(): return k // n\n"
    "    try: share()\n    finally: n = 'cleaned'\ncount(0)",
    box_changed_in_a_finally="box = [0]\ndef share(): return k // box[0]\ntry: share()\nfinally: box[0] = 5",
    assigned_after_a_catch="def share(x):\n    try: return k // x\n    except ZeroDivisionError as e:\n"
    "        x = 'new'\n        raise KeyError from e\nany(x for x in xs)\nshare(0)",
    capture_rebound_after_a_catch="def share():\n    try: return k // 0\n    except ZeroDivisionError as e: return e\n"
    "error = share()\nk = 'new'\nraise error",
    handler_drops_the_traceback="def share(x):\n    try: return k // x\n    except ZeroDivisionError as e:\n"
    "        e.__traceback__ = None\n        raise\nreturn max(share(x) for x in xs)",
    finally_ends_with_a_fused_header="try: xs[9]\nfinally:\n    match max(x for x in xs):\n        case [] if k:\n"
    "            pass",
    function_made_inside_an_inlined_try="def share(x, by=k):\n    outside.look()\n    return by // x\n"
    "shares = (x for x in map(share, xs) if x)\nreturn list(map(lambda y: y, shares))",
    default_read_inside_an_inlined_try="def share(x, by=k + 1): return by // x\ndef guarded(x):\n"
    "    try: return share(x)\n    except KeyError: return k\nreturn guarded(0)",
    finally_ends_with_a_loop="try: xs[9]\nfinally:\n    any(x for x in xs)\n    while max(x for x in xs) > 9:\n"
    "        if k: break\n    else:\n        print(k)",
    caught_inside_an_except_as="def share(x):\n    try: return k // x\n    except ZeroDivisionError as first:\n"
    "        try: return k % x\n        except ZeroDivisionError as e: return e\nany(x for x in xs)\nraise share(0)",
    handler_names_no_error="def share(x): return k // x\ntry: share(0)\nexcept (ZeroDivisionError, int): pass",
    handler_drops_its_own_entry="def share(x): return k // x\ndef api(x):\n    try: return share(x)\n"
    "    except ZeroDivisionError as e:\n        e.__traceback__ = e.__traceback__.tb_next\n        raise\napi(0)",
    coroutine_raises_generator_exit="async def main():\n    async def stop(): raise GeneratorExit(k)\n"
    "    any(x for x in xs)\n    await stop()\ndrive(main())",
    stop_iteration_that_ended_a_map="def stop(x):\n    try: raise kept\n    finally: pass\n"
    "kept = StopIteration()\nlist(map(stop, xs))\nraise kept",
    filter_in_a_variable_of_a_copied_loop="for share in shares(xs[:2], k):\n    kept = filter(lambda x: x, xs)\n"
    "    k // (share - 2)\n    list(kept)",
    patched_method_over_lines="Tree.walk = lambda self: 0\nfor x in Tree(\n    xs\n).walk(\n): pass",
    looked_up_method_over_lines="for x in (xs\n    .index(max(x for x in xs))): pass",
    frame_that_kept_its_error_and_returned="def kept(k):\n    def share(x, by=[k]): return by[0] // x\n"
    "    try: list(map(share, xs))\n    except ZeroDivisionError as e: return e\nraise outside.look(kept)(k)",
    finally_ends_with_a_long_assert="try: any(x for x in xs), xs[9]\nfinally:\n"
    "    assert (\n        max(x for x in xs)\n"
    "        or min(x for x in xs)\n    ), k",
    sorted_over_lines="return sorted(\n    x or None\n    for x in xs\n)",
    join_over_lines="return ', '.join(\n    x * k\n    for x in xs\n)",
    generator_over_lines="return max(\n    k // x\n    for x in xs\n    if x < 5\n)",
)


def frames(error):
    """Of the error and its chain, without the module's and the test's."""
    while error:
        yield from (each for each in traceback.walk_tb(error.__traceback__) if each[0].f_code.co_name not in OUTERMOST)
        error = error.__context__


OUTERMOST = ("execute", "<module>")


def variables(frame):
    """A function or a generator that was never made may be missing."""
    return outside.shown({n: v for n, v in frame.f_locals.items() if type(v) not in (FunctionType, GeneratorType)})


def described(body, describe):
    """For the plain run and the optimized run, a description of each entry."""
    errors = [run(code)[1] for code in both_ways(program(body, SETUP))]
    assert errors[0]
    return [[(frame.f_code.co_qualname, describe(frame, line)) for frame, line in frames(error)] for error in errors]


@pytest.mark.parametrize("body", FAILING)
def test_entries_are_the_same(body):
    assert_same(program(body, SETUP))


@pytest.mark.parametrize("body", FAILING)
def test_each_frame_shows_its_own_variables(body):
    want, got = described(body, lambda frame, _: variables(frame))
    assert got == want


@pytest.mark.parametrize("body", FAILING)
def test_each_frame_stands_at_its_line(body):
    """CPython moves a frame on when a handler runs in it, so there its last line will do as well."""
    want, got = described(body, lambda frame, line: (line, frame.f_lineno))
    for (_, allowed), (name, (_, line)) in zip(want, got, strict=True):
        assert line in allowed, name


@pytest.mark.parametrize(
    "body",
    rows(
        function="def share(x, by=1):\n    part = x * by\n    return k // part\nreturn share(0)",
        keywords_in_another_order="def share(x, by): return k // by\nreturn share(by=0, x=1)",
        lambda_in_map="return list(map(lambda item: k // item, xs))",
        module_function="each(xs[2:], lambda x: k // x)",
    ),
)
def test_a_stand_in_has_the_arguments_of_its_call(body):
    def arguments(frame, _):
        return [name for name in inspect.getargs(frame.f_code).args if name in variables(frame)]

    want, got = described(body, arguments)
    assert got == want


@pytest.mark.parametrize("work", rows(function="get('x')", generator="any(get(key) for key in 'x')"))
def test_an_error_needs_no_more_depth_than_in_plain_python(work):
    source = f"""
def lookup(table):
    def get(key): return table[key]
    try: return {work}
    except KeyError as error: return "default"
def down(n): return down(n - 1) if n else lookup({{}})
def fits(n):
    try: return down(n)
    except RecursionError: return False
print(*[n for n in range({sys.getrecursionlimit()}) if not fits(n)][:1])
"""
    want, got = (int(run(code)[0]) for code in both_ways(source))
    assert got >= want
