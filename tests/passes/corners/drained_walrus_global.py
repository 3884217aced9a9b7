last = None


def distinct(xs, k):
    global last
    return frozenset((last := x * k) for x in xs)


def total(xs, k):
    global last
    return sum((last := x * k) for x in xs)


distinct([1, 2], 3)
print(last)
for size in 9, 19:
    total(range(size), 3)
    print(last)

# rewritten: lift
