# A comprehension's variable may be named like one that its callee captures.
import json
def f(k, xs):
    def show(n):
        return json.dumps([k,n])
    return xs and [show(k) for k in xs] or []
print(f(100,[1,2]))

# declined: inline
