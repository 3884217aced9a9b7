# An inlined call's variables go before `yield from` starts.
class R:
    def __del__(s): print('del')
def g():
    def h():
        r=R()
        return [1,2]
    yield from h()
for v in g(): print('got',v)

# rewritten: inline
