from operator import methodcaller


def make(**kwargs):
    kwargs["a"] += bool(caller := methodcaller("format", **kwargs))
    return caller


print(make(a=1))

# rewritten: entry
