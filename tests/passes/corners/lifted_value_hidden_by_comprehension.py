# Lifted value hidden by comprehension.
import json
def f(k, xs):
    def show(n):
        return json.dumps([k,n])
    return xs and [show(k) for k in xs] or []
print(f(100,[1,2]))
