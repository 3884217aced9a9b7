# What an inlined function held goes when `map` takes its StopIteration for the end.
class Noisy:
    def __del__(self): print("released")
def f():
    def stop(empty):
        print(list(next(empty) if False else Noisy() for _ in "a")[0] and next(empty))
    list(map(stop, [iter(())]))
    print("after")
f()

# rewritten: inline
