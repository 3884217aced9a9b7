def f(n):
    global last
    row = [n, n, n]
    for v in map(lambda v: v + n, (last := row)):
        row = last = None
        _other = [7, 8, 9]
        print(v)


f(1)

# rewritten: inline
