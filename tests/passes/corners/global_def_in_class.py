# A function that a class declares global names its own classes.
class A:
    global f
    def f(xs):
        class D: pass
        return D.__qualname__, any(x for x in xs), (lambda:0).__qualname__
print(f([1]))

# declined: fuse
