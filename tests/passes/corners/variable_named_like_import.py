# A call on a variable that is named like an import has that import's position.
import math
class A:
    def get(s,v): return 1/0
def f(xs):
    def h(math):
        return (math
           .get(1))
    return h(A())
f([1])

# declined: inline
