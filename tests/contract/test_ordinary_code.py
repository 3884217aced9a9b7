"""Optimized code objects can be stored, shipped, taken apart and rebuilt like any others."""

import dis
import gc
import marshal
import sys
from types import FunctionType

import pytest

from cellopt.analysis.module import nested_code
from tests.contract.running import both_ways
from tests.generated.routes import has_damaged_lines, instrumented
from tests.oracle import observe
from tests.passes.checks import declines, fires, namespace, rows
from tests.programs import TESTS

SOURCES = dict(
    fused="def f(xs, k): return max(x * k for x in xs), any(x > k for x in xs), sorted(x % k for x in xs)",
    adapters="def f(xs, k): return list(map(lambda x: x * k, filter(lambda x: x < k, xs)))",
    reduce="import functools\ndef f(xs, k): return functools.reduce(lambda a, x: a + x * k, xs, 0)",
    error="def f(xs, k): return max(k // x for x in xs)",
    error_in_a_function="def f(xs, k):\n def share(x): return k // x\n return [share(1), share(0)]",
    caught_error="def f(xs, k):\n try: return max(k // x for x in xs)\n except ZeroDivisionError as e: return repr(e)",
    call_is_a_whole_try_body="def f(xs, k):\n def share(x): return k // x\n for x in xs:\n  try: share(x)\n"
    "  except ZeroDivisionError: print(x)\n return k",
    caught_by_inlined_code="def f(xs, k):\n def share(x):\n  try: return k // x\n  except ZeroDivisionError: return 0\n"
    " return [share(x) for x in xs]",
    suppressed_by_inlined_code="import contextlib\ndef f(xs, k):\n quietly = contextlib.suppress(Exception)\n"
    " def share(x):\n  with quietly: return k // x\n return any(share(x) == 9 for x in xs)",
    stop_iteration="def f(xs, k): return list(next(iter([])) + k for x in xs)",
    stop_iteration_in_a_generator_function="def f(xs, k):\n def g():\n  yield k\n  next(iter([]))\n return list(g())",
    stop_iteration_ends_map="def f(xs, k): return list(map(lambda x: x or next(iter([])) + k, xs))",
    box="def f(xs, k):\n box = [0]\n def bump(): box[0] += k\n bump()\n return box[0] // xs[2]",
    error_in_a_loop_before_a_box="def f(xs, k):\n def share(x): return k // x\n for x in xs: share(x)\n"
    " box = [0]\n box[0] += k\n return box[0] // k",
    returned_generator="def f(xs, k):\n def scaled(): return (x * k for x in xs)\n for x in scaled(): print(x)\n"
    " return any(scaled())",
    local_stage="def f(xs, k):\n def scaled(ys):\n  for y in ys: yield y * k\n return all(scaled(x for x in xs))",
    map_in_a_variable="def f(xs, k):\n shares = map(lambda x: k // x, xs)\n return list(shares)",
    lifted_with_a_cell="def f(xs, k):\n def take():\n  nonlocal k\n  k -= 1\n  return 1 // k\n"
    " def walk(n): return take() + walk(n)\n return walk(3)",
    lifted="def f(xs, k):\n def walk(n): return n and k + walk(n - 1)\n return walk(3)",
    cell_on_a_cold_path="def f(xs, k):\n def get(): return k\n if get() > 1: return [get][0]()\n"
    " return any(x for x in xs)",
    module_function="def each(xs, g):\n for x in xs: g(x)\ndef f(xs, k): each(xs, lambda x: print(x * k))",
    folded_entry="def g(a, **options):\n b = options.pop('b', 0)\n c = options.pop('c', 0)\n"
    " if options: raise TypeError\n return a + b - c\ndef f(xs, k): return [g][0](k, c=1), any(x for x in xs)",
)
CALL = """
try:
    print(f([1, 2, 0], 2))
except Exception as error:
    print(repr(error), repr(error.__cause__), repr(error.__context__))
"""
each_source = pytest.mark.parametrize("source", rows(**{name: text + CALL for name, text in SOURCES.items()}))


@each_source
def test_survives_marshal(source):
    plain, code = both_ways(source)
    loaded = marshal.loads(marshal.dumps(code))
    assert loaded == code and observe(loaded) == observe(plain)


@each_source
def test_survives_a_tracer_that_adds_instructions(source):
    plain, code = both_ways(source)
    assert observe(instrumented(code)) == observe(plain)


@each_source
def test_runs_in_a_process_without_cellopt(source, project):
    plain, code = both_ways(source)
    project.write("shipped", marshal.dumps(code))
    worker = (
        "import marshal, sys; exec(marshal.loads(open('shipped', 'rb').read())); assert 'cellopt' not in sys.modules"
    )
    assert project.python("-S", "-c", worker) == (0, "\n".join(observe(plain).output) + "\n", "")


@each_source
def test_has_no_cell_outside_co_cellvars(source):
    for code in nested_code(both_ways(source)[1]):
        used = {step.argval for step in dis.get_instructions(code) if step.opcode in dis.hasfree}
        assert used <= {*code.co_cellvars, *code.co_freevars}


@pytest.mark.parametrize("name", ["folded_entry", "error"])
def test_long_lines_keep_their_numbers(name):
    """The entry fold goes through the `bytecode` library, which writes a column past 127 wrongly."""
    source = SOURCES[name].replace("return ", "return" + " " * 130).replace("= options", "=" + " " * 130 + "options")
    assert not has_damaged_lines(both_ways(source)[1])


def test_is_the_same_on_every_run_and_under_any_hash_seed(project):
    script = """
        import gc, glob, marshal, sys
        from cellopt.options import Options
        from cellopt.pipeline import optimize

        found = {}
        for path in sorted(glob.glob(sys.argv[1]), reverse=sys.argv[2] == "backwards"):
            source = open(path).read()
            code = optimize(source, compile(source, path, "exec"), Options()).code
            gc.collect()  # `marshal` flags each constant that anything else holds, even garbage
            found[path] = marshal.dumps(code)
        open("dumped", "wb").write(marshal.dumps(found))
    """

    def dumped(order, seed):
        assert project.python("dump.py", TESTS / "conformance" / "*.py", order, PYTHONHASHSEED=seed) == (0, "", "")
        return marshal.loads((project.folder / "dumped").read_bytes())

    project.write("dump.py", script)
    first = dumped("forwards", "1")
    assert first and dumped("forwards", "2") == first
    # The bytes also tell which strings the process has interned, so after other work only the code is compared.
    for path, data in dumped("backwards", "3").items():
        assert marshal.loads(data) == marshal.loads(first[path]), path


@pytest.mark.parametrize(
    "other, result",
    rows(
        variable=({"rate": 10}, 20),
        builtin_hidden_by_a_global=({"rate": 1, "max": list}, [1, 2]),
        other_builtins=({"rate": 1, "__builtins__": {"max": tuple}}, (1, 2)),
    ),
)
@pytest.mark.parametrize(
    "source",
    rows(
        generator="def f(xs): return max(x * rate for x in xs)",
        local_function="def f(xs):\n def scaled(x): return x * rate\n return max(scaled(x) for x in xs)",
        lifted_function="def f(xs):\n def times(x): return x and xs and rate + times(x - 1)\n"
        " return max(times(x) for x in xs)",
    ),
)
def test_rebuilt_over_other_globals_it_uses_those(source, other, result):
    both_ways(source)
    assert FunctionType(namespace("rate = 2\n" + source)["f"].__code__, dict(other))([1, 2]) == result


def test_rebuilt_without_builtins_it_still_turns_stop_iteration_into_an_error():
    code = namespace("def f(xs, stop):\n for y in (stop() for x in xs): pass")["f"].__code__
    assert "__cellopt__" in code.co_names
    with pytest.raises(RuntimeError, match="generator raised StopIteration"):
        FunctionType(code, {"__builtins__": {}})([1], iter(()).__next__)


TABLE = """
import math, threading
LOCK = threading.Lock()
LIMIT = 10
def each(rows, visit):
    for row in rows: LOCK and visit(row)
class Table:
    def first(self, test): return LOCK and test(1)
    def last(self, test): return test(math.pi + LIMIT)
"""


@pytest.mark.parametrize(
    "caller, is_inlined",
    rows(
        method=("def job(table, k): return table.first(lambda row: row > k)", False),
        method_with_harmless_globals=("def job(table, k): return table.last(lambda row: row > k)", True),
        caller_names_the_class=("def job(k): return Table().first(lambda row: row > k)", True),
        caller_names_the_global=("def job(table, k): return LOCK and table.first(lambda row: row > k)", True),
        inherited=("class Sub(Table):\n def job(self, k): return self.first(lambda row: row > k)", True),
        function=("def job(rows, k): each(rows, lambda row: row > k)", True),
        rebound_caller=("def job(rows, k): each(rows, lambda row: row > k)\njob = staticmethod(job)", False),
    ),
)
def test_inlining_adds_nothing_that_cloudpickle_would_ship(caller, is_inlined):
    fires(TABLE + caller, "inline") if is_inlined else declines(TABLE + caller, "inline", "cloudpickle")


def test_no_code_runs_when_the_optimizers_garbage_is_collected():
    events = []
    gc.collect()
    both_ways("def owner(xs, k):\n    def near(x): return x < k\n    return any(near(x) for x in xs)\n")
    sys.setprofile(lambda frame, event, _: event == "call" and events.append(frame.f_code.co_filename))
    try:
        gc.collect()
    finally:
        sys.setprofile(None)
    assert [name for name in events if "weakref" in name or "cellopt" in name] == []
