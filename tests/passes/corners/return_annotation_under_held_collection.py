# An annotation can hold a comprehension, and so an exception handler.
def f(xs):
    def mk(x):
        def g() -> [1/y for y in [x] if T(y)]: pass
        return g
    def T(y): return True
    try: return [mk(x) for x in xs]
    except ZeroDivisionError: return "z"
print(f([1,0]))

# rewritten before 3.14: inline
# declined from 3.14: fuse
