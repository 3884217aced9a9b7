# flags: --rewrite-signatures
# A literal keeps its cell for a lambda inside a real generator expression.
import collections, re
def f(rows, out):
    k = 2
    out.extend(re.sub("a", lambda m: m[0]*k, row) for row in rows)
    return out
print(f(["a"], collections.deque()))

# rewritten: constants
