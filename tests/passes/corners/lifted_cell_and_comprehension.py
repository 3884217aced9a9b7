def main(xs):
    n = 0

    def bump():
        nonlocal n
        n += 1

    def walk(depth):
        if depth:
            walk(depth - 1)
        text = "%s %s" % (depth, [lambda: n for n in xs][0]())
        bump()
        return text

    return walk(2), n


print(main([5]))
