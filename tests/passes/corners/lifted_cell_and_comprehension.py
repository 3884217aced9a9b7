def main(xs):
    n = 0

    def bump():
        nonlocal n
        n += 1

    def walk(depth):
        if depth:
            walk(depth - 1)
        text = "%s %s" % (depth, len([lambda: n for n in xs]))
        bump()
        return text

    return walk(2), n


print(main([5]))

# rewritten before 3.12: lift
# declined from 3.12: inline
