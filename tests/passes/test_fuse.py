import sys
import tracemalloc

import pytest

from tests.oracle import assert_same
from tests.passes.checks import cells_made_on_entry, declines, fires, namespace, rows


def in_function(body, calls="[1, 2, 3], 2", setup=""):
    return f"{setup}\ndef f(xs, k):\n    {body}\nprint(f({calls}))\n"


@pytest.mark.parametrize(
    "body, reason",
    rows(
        unknown_consumer=("return list(reversed([*zip(x for x in xs)]))", "known consumer"),
        reads_the_stack=("return any(x for x in xs), sorted(locals())", "reads its frame"),
        maybe_unbound=("if k > 5: y = 1\n    return any(y for x in xs)", "may be unbound"),
        deleted=("del k\n    return any(k for x in xs)", "may be unbound"),
        set_display=("return list(x for x in {3, 1, 2})", "set display"),
        negated_membership=("return not k in (x // 0 for x in xs)", "not in"),
        not_pairs=("return dict(divmod(x, k) for x in xs)", "pairs"),
        after_a_mapping=("return {**{k: k}, 0: any(x for x in xs)}", "no statement"),
        in_a_percent_format=("return '%s %s' % (k, any(x for x in xs))", "no statement"),
        star_before_keywords=("return print(*(x for x in xs), end=str(k))", "known consumer"),
        stopped_early_through_a_variable=("g = (x for x in xs)\n    return any(g)", "consumer"),
        through_a_variable_in_try=("g = (x for x in xs)\n    try: return list(g)\n    finally: pass", "consumer"),
        unpacked=("a, b, c = (x + k for x in xs)\n    return a, b", "known consumer"),
        not_a_list=("out = bytearray()\n    out.extend(x * k for x in xs)\n    return out", "probably no `list`"),
        marked=("return any(x for x in xs)  # cellopt: skip", "skip"),
    ),
)
def test_declines(body, reason):
    declines(in_function(body), "fuse", reason)


@pytest.mark.parametrize("arguments", ["[1, 2, 3], 2", "[], 2", "[1, None], 2", "5, 2"])
@pytest.mark.parametrize(
    "body",
    rows(
        any="return any(x > k for x in xs)",
        all="return all(x > k for x in xs if x)",
        count_true="return sum((x in range(k) for x in xs), 3)",
        tally="return sum(2 if x > k else 0 for x in xs), sum(False if x + 1 else True for x in xs)",
        min="return min(x - k for x in xs)",
        max_key_default="return max((x for x in xs), key=lambda x: -x, default=k)",
        next="return next(x for x in xs if x > k)",
        next_default="return next((x for x in xs if x > k), print('after iter'))",
        tuple="return tuple(x * y for x in xs for y in range(x))",
        list="return list(x + k for x in xs)",
        set="return set(x % k for x in xs)",
        dict="return dict((x % k, x) for x in xs)",
        sorted="return sorted((x % k for x in xs), reverse=True)",
        join="return '-'.join(str(x + k) for x in xs)",
        extend="out = [0]\n    out.extend(x + k for x in xs)\n    return out",
        update="out = {0}\n    out.update(x + k for x in xs)\n    return out",
        update_dict="out = {}\n    out.update((x, x + k) for x in xs)\n    return out",
        contains="return k not in (x + 1 for x in xs)",
        loop="for y in (x + k for x in xs):\n        if y > 3: break\n    else:\n        return 'none'\n    return y",
        star="return max(0, *(x + k for x in xs))",
        enumerate="return [pair for pair in enumerate((x + k for x in xs), 1)]",
        through_a_variable="g = (x + k for x in xs)\n    print('between')\n    return list(g)",
        nested="return any(all(y < x for y in xs) for x in xs)",
        in_a_lambda="def make(): return lambda ys: any(y > k for y in ys)\n    return [make][0]()(xs)",
        in_a_while_test="while any(x > k for x in xs):\n        k += 1\n    return k",
        after_an_operand="return print('first') or k + max(x + 1 for x in xs)",
        after_a_star="return [*iter(xs), max(x + 1 for x in xs)], max(*xs, k, max(x + 9 for x in xs))",
        after_a_sole_star="return print(*map(print, xs), end=str(max(x + 1 for x in xs)))",
        after_a_formatted_field="return f'{k:>3}{print(k)!r}: {max(x + 1 for x in xs)}'",
        in_a_target="d = {}\n    d[max(x + 1 for x in xs)] = print(k) or 1\n    d[max(x + 1 for x in xs)] += 1\n"
        "    return d",
        in_an_assert="assert k < 0 or k == max(x + 1 for x in xs), 'failed'",
        in_a_with="with memoryview(bytes(max(x + 1 for x in xs))) as view: return len(view)",
        before_a_raise="if not all(x + 1 for x in xs) or k: raise KeyError(k)",
        after_a_chain="if 0 < k > max(x + 1 for x in xs) or type('B', (), {'__bool__': None})(): pass",
        assignment_idiom="return list(y * z for x in xs for y, z in [(x + k, x)] if y > 3)",
        in_a_match="match tuple(x + k for x in xs):\n        case [a, *_]: return a",
        variable_named_result="return [(next((result for x in xs if x > 2), 0), result) for result in range(k)]",
        in_a_chain="return 0 < k <= len(set(x + 1 for x in xs)) < 9",
        in_a_comprehension="return {y: any(x > y for x in xs) for y in range(k)}",
        augmented="box = [k]\n    box[k - 2] += max(x + 1 for x in xs)\n    return box",
        multi_line="return ('-'\n        .join(str(x + k)\n              for x in\n              xs))",
    ),
)
def test_fires(body, arguments):
    fires(in_function(body, arguments), "fuse")


def test_comprehensions_are_inlined_where_they_have_frames():
    check = fires if sys.version_info < (3, 12) else declines
    check(in_function("return [x * k for x in xs], {x % k for x in xs}, {x: [k for _ in xs] for x in xs}"), "fuse")


def test_owner_keeps_a_cell_only_for_what_is_rebound_after_capture():
    found = namespace(
        """
        def f(xs, low, high):
            low = low or 0
            inside = any(low < x < high for x in xs)
            high = None
            return inside
        """
    )
    assert cells_made_on_entry(found["f"]) == ["high"]


def test_patched_consumer_gets_a_real_generator():
    fires(
        """
        def f(xs, k):
            return any(x > k for x in xs)
        print(f([1], 0))
        globals()['any'] = lambda items: (items.__qualname__, items.gi_code.co_freevars, list(items))
        print(f([1, 2], 1))
        """,
        "fuse",
    )


def test_stop_iteration_becomes_runtime_error():
    fires(in_function("return list(next(iter(())) for x in xs if x)"), "fuse")


@pytest.mark.parametrize("start", ["", ", 0.5", ", True", ", 7"])
@pytest.mark.parametrize(
    "items",
    rows(
        floats="[0.1] * 4",
        many_floats="[0.1] * 30",
        cancelling="[1, 0.1, 1e16, -1e16, 3]",
        back_from_overflow="[2**70, -2**70] + [0.1] * 10",
        too_large_for_a_float="[0.5, 10**400, 1]",
        bools="[True, 2, False]",
        many_integers="range(100)",
        objects="[Fraction(1, 3), 0.1, 0.2, 2]",
    ),
)
def test_sum_is_exact(items, start):
    source = f"""
        from fractions import Fraction
        def f(xs):
            return sum((print(x) or x for x in xs){start})
        print(f({items}), f({items}))
    """
    assert_same(source)


@pytest.mark.parametrize("arguments", ["[1, 2, 3], 2", "[0.1] * 9, 2", "[1, None], 2", "5, 2"])
@pytest.mark.parametrize("total", ["sum(x * k for x in xs)", "sum((x * x for x in xs), 10)", "sum(x > k for x in xs)"])
def test_sum_of_unknown_items_is_a_loop_only_where_sum_is_plain_addition(total, arguments):
    body = f"return {total}"
    if sys.version_info < (3, 12):
        fires(in_function(body, arguments), "fuse")
    else:
        declines(in_function(body, arguments), "fuse", "may be floats")


def test_long_inputs_keep_flat_memory():
    found = namespace("def f(xs): return sum(x * 0.5 for x in xs), max(x for x in xs), any(x < 0 for x in xs)")
    tracemalloc.start()
    found["f"](range(100_000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000
