def f(*args):
    x = args[0]
    k = args[1] if len(args) > 1 else 1
    rest = args[1:]
    def g():
        nonlocal rest
    return x, g
def u():
    return f(1, 2)[1].__closure__[0].cell_contents
print(u())

# rewritten: entry
