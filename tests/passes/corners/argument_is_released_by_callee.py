# A callee that rebinds its parameter releases the argument there, also if a fused loop computed it.
class Noisy:
    def __del__(self): print("released")
def callee(first, items):
    first = items = None
    print("after")
def f(xs):
    callee(Noisy(), tuple(Noisy() for _ in xs))
f([1])

# rewritten: fuse
