# flags: --rewrite-signatures
def lazy(*args):
    if False:
        yield
    a, b = args
    print("ran", a, b)


def add(*args):
    if len(args) != 2:
        raise TypeError("two arguments")
        global total
    a, b = args
    total = a + b


print(type(lazy(1, 2)).__name__)
add(1, 2)
print(globals().get("total"))

# rewritten: entry
