def outer(xs):
    seen = None

    def inner():
        global last
        nonlocal seen
        [last := x for x in xs]
        [seen := x for x in xs]
        return any(x for x in xs)

    return inner, lambda: seen


inner, seen = outer([1, 2])
print(inner(), seen(), last)

# rewritten: fuse
