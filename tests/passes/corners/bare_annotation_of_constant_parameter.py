def f(k):
    def add(p):
        p: int
        return p + k

    return add(1)


print(f(1))

# rewritten: inline
