def make(*args):
    first = args[0]
    step = args[1] if len(args) > 1 else 1
    rest = args[1:]

    def reset():
        nonlocal rest
        rest = ()

    return first, step, reset


print(make(1, 2)[2].__closure__[0].cell_contents)

# rewritten: entry
