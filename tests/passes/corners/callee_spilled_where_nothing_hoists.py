# A callee that is chosen by a condition is evaluated only when it is reached.
def f(obj):
    name = lambda fn=None: obj and (obj.upper if fn is None else fn)() or "none"
    return name()
print(f(None))

# rewritten: lift
