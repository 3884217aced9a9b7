NOT_FOUND = "not found"


def find(xs, test, default="not found"):
    for x in xs:
        if test(x):
            return x
    return default


def main(xs):
    return find(xs, lambda x: x > 5) is NOT_FOUND


print(main([1]))

# rewritten: inline
