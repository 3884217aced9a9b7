class Lazy:
    def __init__(self):
        self.parts = []

    def extend(self, items):
        self.parts.append(items)


def fill(sink):
    for factor in range(3):

        def scale(x, factor=factor):
            return x * factor

        sink.extend(scale(x) for x in (1, 2))
    return [list(part) for part in sink.parts]


print(fill(Lazy()))

# rewritten: fuse
