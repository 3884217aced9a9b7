import sys
class R:
    def __del__(s): print('freed')
def f(xs):
    k = R()
    errs = []
    def gen(v):
        yield v
    def g():
        sys.stdout.flush()
        try: int('x')
        except ValueError as e: errs.append(e)
        return any(v for v in gen(k))
    g()
    k = None
    print('rebound'); errs.clear()
f([1])

# rewritten: fuse
