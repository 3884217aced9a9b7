"""Day 11: let the ferry seating settle, then measure the clusters of empty space."""

import os
import random

SCALE = int(os.environ.get("SCALE", "20"))
DIRS = [(dr, dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1) if (dr, dc) != (0, 0)]

rng = random.Random(11)
puzzle = "\n".join("".join(rng.choices("L.", weights=(4, 1), k=30)) for _ in range(14 * SCALE))
grid = {(r, c): ch for r, line in enumerate(puzzle.splitlines()) for c, ch in enumerate(line)}
seats = [pos for pos, ch in grid.items() if ch == "L"]


def adjacent(r, c):
    return [(r + dr, c + dc) for dr, dc in DIRS if grid.get((r + dr, c + dc)) == "L"]


def visible(r, c):
    for dr, dc in DIRS:
        nr, nc = r + dr, c + dc
        while grid.get((nr, nc)) == ".":
            nr += dr
            nc += dc
        if (nr, nc) in grid:
            yield nr, nc


def settle(look, tolerance, rounds=30):
    neighbours = {seat: list(look(*seat)) for seat in seats}
    occupied = set()
    for _ in range(rounds):
        new = set()
        for seat in seats:
            if seat in occupied:
                if sum(n in occupied for n in neighbours[seat]) < tolerance:
                    new.add(seat)
            elif not any(n in occupied for n in neighbours[seat]):
                new.add(seat)
        if new == occupied:
            break
        occupied = new
    return occupied


def cluster_sizes(cells):
    while cells:
        stack = [cells.pop()]
        size = 0
        while stack:
            r, c = stack.pop()
            size += 1
            for n in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
                if n in cells:
                    cells.remove(n)
                    stack.append(n)
        yield size


print("Part 1:", len(settle(adjacent, 4)))
taken = settle(visible, 5)
print("Part 2:", len(taken))
print("Part 3:", sorted(cluster_sizes(set(seats) - taken))[-3:])
