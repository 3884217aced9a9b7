def f(n):
    last = None

    def note(v):
        nonlocal last
        return (last := v)

    _show = [lambda: last]
    row = [n, n]
    kept, count = note(row), 1
    row = last = None
    other = ["a", "b"]
    print(kept, count, other)


f(1)

# rewritten: inline
