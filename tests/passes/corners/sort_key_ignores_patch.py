def main(k):
    def key(v):
        return v * k

    def ordered(xs, f):
        f(1)
        return sorted(xs, key=f), f

    for _ in range(2):
        result, used = ordered([1, 2], key)
        print(result)
        used.__code__ = (lambda v: -v * k).__code__


main(1)

# declined: inline
