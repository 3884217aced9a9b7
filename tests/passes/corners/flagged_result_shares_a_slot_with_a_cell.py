LIMIT, START = 1, 2


def find(items, test):
    return 5


def one():
    return 1


def main(*args):
    check = lambda a, /, b, *, c: a < find([LIMIT, b, c], lambda y: y) <= (any(b for x in [1, 0] for y in [1, 0] if LIMIT) if c else LIMIT)

    def step(*args):
        first, last = args[0], args[-1]
        box = {"n": check(one(), c=last, b=last)}

    print(step(LIMIT not in map(step, [LIMIT, START])))


main()
# rewritten: inline
