import sys


def leaf(xs):
    return sum(x for x in xs)


def down(n):
    return down(n - 1) if n else leaf([1.5])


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
