def make(limit):
    @lambda function: function
    def exceeds(xs):
        return any(x > limit for x in xs)

    return exceeds


print(make(1).__name__, make(1).__qualname__)

# rewritten: fuse
