# A parameter is called even when it goes round a circle first.
import types
m = types.ModuleType("m")
exec("import traceback\ndef who(): return [e.name for e in traceback.extract_stack()][-2:-6:-1]", m.__dict__)
def p(n, fn): return q(n - 1, fn) if n else fn()
def q(n, fn): return p(n, fn)
def f():
    def a(): return p(0, len and (lambda: 1))
    def b(): return q(0, m.who)
    return a(), b()
print(f())

# declined: inline
