def make():
    count = 0

    def bump():
        nonlocal count
        count += 1

    def factory(xs):
        class Config:
            count = 5

        return Config, any(x for x in xs)

    bump()
    return factory


print(make().__code__.co_freevars)

# rewritten: inline
