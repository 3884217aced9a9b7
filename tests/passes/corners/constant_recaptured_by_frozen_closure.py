# Constant recaptured by frozen closure.
import collections, re
def f(rows, out):
    k = 2
    out.extend(re.sub("a", lambda m: m[0]*k, row) for row in rows)
    return out
print(f(["a"], collections.deque()))
