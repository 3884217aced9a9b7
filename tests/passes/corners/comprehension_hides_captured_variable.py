# From 3.12 CPython gives a closure the comprehension's `x` here, and the error must stay the same.
def f(x):
    def middle():
        def inner(): return x
        return [inner() for x in [2]]
    return middle()
print(f(1))

# rewritten before 3.12: inline
# declined from 3.12: fuse
