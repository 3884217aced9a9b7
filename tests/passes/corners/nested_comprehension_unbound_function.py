import json


def patched(k):
    out = []
    for i in range(2):
        if i:
            print([[g(y) for y in range(x)] for x in range(3)])

        def g(x):
            return json.dumps(x + k)

        if i == 0:
            out.append(g)
            out[0].__code__ = (lambda x: k).__code__


def unbound(c, k):
    if c:
        g = lambda x: x + k
    return [[g(y) for y in range(x)] for x in range(3)]


patched(1)
try:
    unbound(False, 1)
except NameError as error:
    print(error)

# rewritten: sink
