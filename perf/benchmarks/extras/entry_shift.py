"""Three arguments are shifted off a list, as Perl does."""


def blend(*args):
    args = list(args)
    first = args.pop(0)
    second = args.pop(0)
    share = args.pop(0)
    return first * share + second * (4 - share)


def work():
    total = 0
    for _ in range(1_000):
        for i in range(60):
            total ^= blend(i, 2, 3)
    return total


if __name__ == "__main__":
    print(work())
