import sys


class Node:
    def __init__(self, n):
        self.next = build(n - 1) if n else None


def build(n, **kwargs):
    return Node(n, **kwargs)


class Tree:
    def __init__(self, n):
        self.children = list(map(Tree, (m for m in [n - 1] if m)))


for make, depth in (build, 400), (Tree, 400 if sys.version_info < (3, 13) else 700):
    for _ in range(50):
        make(3)
    try:
        make(depth)
        print("built")
    except RecursionError:
        print("RecursionError")

# rewritten: entry
