# A call of an import's attribute has its own position.
import math
def ap(g,x):
    return (math
       .sqrt(g(x)))
def f(k): return ap(lambda v: v*k, 1)
f(-1)

# rewritten: inline
