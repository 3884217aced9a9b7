# A lifted function's frame shows only what it captures.
import types
m = types.ModuleType("m")
exec("import sys\ndef look(n): return sys._getframe(1).f_locals.get(n, 'MISSING')", m.__dict__)
def f(k, j):
    def a(): return m.look("zzz"), k
    def b(): return m.look("k"), a(), j
    return b()
print(f(1, 2)[0])

# rewritten: lift
