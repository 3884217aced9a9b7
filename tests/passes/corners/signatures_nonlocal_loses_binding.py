# flags: --rewrite-signatures
def f(*args):
    a = args[0]
    rest = args[1:]

    def clear():
        nonlocal rest
        rest = ()

    clear()
    return a


print(f(1, 2))

# rewritten: inline
