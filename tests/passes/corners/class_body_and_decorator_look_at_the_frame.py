# A call in a class body, or a decorator, can look up a local function.
import types
m=types.ModuleType('m'); exec("import sys\ndef look(n): return sys._getframe(2).f_locals.get(n,'MISSING')",m.__dict__)
def f(xs):
    def helper(): return 1
    class A: h=m.look('helper').__class__
    return A.h, helper()
print(f(1))

import types
m=types.ModuleType('m'); exec("import sys\ndef deco(f): print(sorted(n for n in sys._getframe(1).f_locals if n=='check')); return f",m.__dict__)
def f(xs):
    def check(v): return v
    @m.deco
    def g(a: "Annotated[int, check]"): pass
    return check(v=xs)
f(1)

# rewritten: inline
