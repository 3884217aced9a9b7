"""Each consumer, over an input that it has to read to the end."""

import collections
import functools
import itertools
import math


def use_any(values, k):
    return any(value < -k for value in values)


def use_all(values, k):
    return all(value > -k for value in values)


def use_sum(values, k):
    return sum(value * k for value in values)


def use_sum_of_floats(values, k):
    return sum(value / k for value in values)


def use_sum_without_captures(values, k):
    return sum(value * value for value in values)


def use_sum_of_comparisons(values, k):
    return sum(value > k for value in values)


def use_sum_of_ones(values, k):
    return sum(1 for value in values if value > k)


def use_sum_of_memberships(values, k):
    return sum(value not in (1, 2) for value in values)


def use_prod(values, k):
    return math.prod(1 if value > k else -1 for value in values)


def use_prod_of_floats(values, k):
    return math.prod(value / k for value in values)


def use_deque(values, k):
    return collections.deque(value + k for value in values)


def use_frozenset(values, k):
    return frozenset(value + k for value in values)


def use_min(values, k):
    return min(value ^ k for value in values)


def use_max(values, k):
    return max(value ^ k for value in values)


def use_max_with_key(values, k):
    return max(values, key=lambda value: value ^ k)


def use_next(values, k):
    return next((value for value in values if value < -k), None)


def use_tuple(values, k):
    return tuple(value + k for value in values)


def use_list(values, k):
    return list(value + k for value in values)


def use_set(values, k):
    return set(value + k for value in values)


def use_dict(values, k):
    return dict((value, k) for value in values)


def use_sorted(values, k):
    return sorted(value ^ k for value in values)


def use_join(values, k):
    return ",".join("a" if value > k else "b" for value in values)


def use_extend(values, k):
    result = []
    result.extend(value + k for value in values)
    return result


def use_update(values, k):
    result = set()
    result.update(value + k for value in values)
    return result


def use_in(values, k):
    return -1 in (value + k for value in values)


def use_for(values, k):
    last = None
    for item in (value + k for value in values):
        last = item
    return last


def use_unpacking(values, k):
    first, *rest = (value + k for value in values)
    return first, rest


def use_star(values, k):
    return [*(value + k for value in values)]


def use_map(values, k):
    return list(map(lambda value: value + k, values))


def use_filter(values, k):
    return list(filter(lambda value: value & k, values))


def use_takewhile(values, k):
    return list(itertools.takewhile(lambda value: value > -k, values))


def use_reduce(values, k):
    return functools.reduce(lambda total, value: total + value * k, values, 0)


def prepare(name, size):
    return functools.partial(globals()[name], list(range(int(size))), 3)
