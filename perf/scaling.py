"""The optimizer's own time and memory as its input grows."""

import timeit
import tracemalloc
from functools import partial

from cellopt.options import Options
from cellopt.pipeline import optimize
from perf.report import print_line


def long_function(size: int) -> str:
    step = "    v{0} = total + {0}\n    total += any(x > v{0} for x in values)\n"
    return "def f(values):\n    total = 0\n" + "".join(map(step.format, range(size))) + "    return total\n"


def nested_functions(size: int) -> str:
    opening = [f"{' ' * level}def f{level}(p{level}):" for level in range(size + 1)]
    closing = [f"{' ' * level}return f{level}(p{level - 1}) + p0" for level in range(size, 0, -1)]
    return "\n".join([*opening, f"{' ' * (size + 1)}return p0", *closing, ""])


def nested_generators(size: int) -> str:
    test = "x0 > limit"
    for level in range(size):
        test = f"any({test} for x{level} in values)"
    return f"def f(values, limit):\n    return {test}\n"


def doubling_helpers(size: int) -> str:
    """Inlining all of them would take 2 ** size copies."""
    helpers = "".join(f"    def h{n + 1}(x):\n        return h{n}(x) + h{n}(x + k)\n" for n in range(size))
    return f"def f(k):\n    def h0(x):\n        return x + k\n{helpers}    return h{size}(1)\n"


SIZES = {
    long_function: (3, 30, 300, 3_000),
    nested_functions: (3, 9, 30, 90),  # CPython allows 100 levels of indentation
    nested_generators: (3, 9, 30, 90),
    doubling_helpers: (3, 9, 30, 90, 900),
}


def print_scaling(repeat: int) -> None:
    print_line("", ["compile ms", "optimize ms", "peak KiB", "rewrites", "failures"])
    for write, sizes in SIZES.items():
        for size in sizes:
            source = write(size)
            compiling = partial(compile, source, "<scaling>", "exec")
            optimizing = partial(optimize, source, compiling(), Options())
            times = [min(timeit.repeat(step, number=1, repeat=repeat)) for step in (compiling, optimizing)]
            tracemalloc.start()
            result = optimizing()
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            counts = peak // 1024, sum(decision.applied for decision in result.decisions), len(result.failures)
            print_line(f"{write.__name__} {size}", [*(f"{1000 * each:.1f}" for each in times), *map(str, counts)])
