"""Solve rounds of the Countdown numbers game by exhaustive search."""

import os
import random
from itertools import combinations

SCALE = int(os.environ.get("SCALE", "20"))
LARGE = [25, 50, 75, 100]
SMALL = list(range(1, 11)) * 2


def moves(a, b):
    """Yield the useful ways of combining a and b, where a <= b."""
    yield "+", a + b
    if b > a:
        yield "-", b - a
    if a > 1:
        yield "*", a * b
        if b % a == 0:
            yield "/", b // a


def solve(tiles, target):
    seen = set()
    reached = {tile: () for tile in tiles}

    def search(numbers, steps):
        if numbers in seen:
            return
        seen.add(numbers)
        for i, j in combinations(range(len(numbers)), 2):
            a, b = numbers[i], numbers[j]
            rest = [n for k, n in enumerate(numbers) if k not in (i, j)]
            for op, value in moves(a, b):
                path = (*steps, (b, op, a, value))
                if value not in reached or len(path) < len(reached[value]):
                    reached[value] = path
                if rest:
                    search(tuple(sorted([*rest, value])), path)

    search(tuple(sorted(tiles)), ())
    best = min(reached, key=lambda value: (abs(value - target), value))
    return best, reached[best]


def main():
    rng = random.Random(1982)
    results = []
    for _ in range(3 * SCALE):
        large = rng.randint(1, 2)
        tiles = rng.sample(LARGE, large) + rng.sample(SMALL, 5 - large)
        target = rng.randint(101, 999)
        results.append((target, *solve(tiles, target)))

    exact = sum(1 for target, best, _ in results if target == best)
    print(f"{exact} of {len(results)} rounds solved exactly")
    print("total miss:", sum(abs(target - best) for target, best, _ in results))
    for target, _, steps in results[:3]:
        print(f"{target}:", ", ".join("{} {} {} = {}".format(*step) for step in steps))


if __name__ == "__main__":
    main()
