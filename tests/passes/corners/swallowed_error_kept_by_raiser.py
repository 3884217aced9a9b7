# An exception that its raiser keeps has its traceback, even after it is swallowed.
E=KeyError(1)
class D:
    def __getitem__(s,k): raise E
def f(d):
    def get(k):
        try: return d[k]
        except KeyError: return None
    return get(1)
f(D())
import traceback
print([(x.name,x.lineno) for x in traceback.extract_tb(E.__traceback__)])

# rewritten: inline
