# A write to a closure's cell reaches its owner.
def patch(fn): fn.__closure__[0].cell_contents=99
def f(x,c):
    if c:
        patch(lambda: x)
    return x
print(f(1,True))
def g(x):
    k=lambda: x
    def h(): return x
    patch(k)
    return h(), x
print(g(1))

# rewritten: inline
