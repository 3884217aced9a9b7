# A method's warning can name its caller's caller.
import warnings
class L:
    def old(s): warnings.warn('x',UserWarning,3)
def f(l,xs):
    g=lambda: l.old()
    return g()
with warnings.catch_warnings(record=True) as w:
    warnings.simplefilter('always'); f(L(),[1]); print(w[0].lineno)

# declined: inline
