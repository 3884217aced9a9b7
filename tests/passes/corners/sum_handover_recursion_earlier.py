import sys


class Number(int):
    __gt__ = int.__add__  # its result is no bool, and it takes no frame


def leaf(xs):
    return sum(x > 0 for x in xs)


def down(n):
    return down(n - 1) if n else leaf([Number()])


def probe(n):
    return probe(n - 1) if n else 0


depth = sys.getrecursionlimit()
while True:
    try:
        probe(depth)
        break
    except RecursionError:
        depth -= 1
try:
    print(down(depth - (3 if sys.version_info < (3, 12) else 2)))  # on 3.11, `sum` itself counts
except RecursionError:
    print("RecursionError")
