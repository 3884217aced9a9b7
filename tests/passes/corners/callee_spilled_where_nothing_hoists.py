# Callee spilled where nothing hoists.
def f(obj):
    name = lambda fn=None: obj and (obj.upper if fn is None else fn)() or "none"
    return name()
print(f(None))
