# A suspended generator does not hold what it has yielded.
class Noisy:
    def __del__(self): print("released")
def f(xs):
    yield tuple(Noisy() for _ in xs)
running = f([1])
next(running)
print("after")

# rewritten: fuse
