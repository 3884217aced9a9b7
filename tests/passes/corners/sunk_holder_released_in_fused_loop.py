# A generator yields the same function object each time.
def f():
    def gen():
        def cb(): pass
        for i in range(3):
            yield cb if i else None
    out=[]
    for g in gen(): out.append(g)
    return out[1] is out[2]
print(f())

# rewritten: inline
