# A string after a removed statement is no docstring.
def f(x):
    def g(): return x
    "not a docstring"
    return g()
print(f.__doc__)
def h(x):
    def k():
        def g(): return x
        "not a docstring"
        return g()
    return k
print(h(1).__doc__)

# rewritten: inline
