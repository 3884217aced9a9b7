import warnings


class C:
    def __old(self, x):
        warnings.warn("old", stacklevel=3)
        return x

    def check(self, xs):
        return any(self.__old(x) for x in xs)


with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    C().check([1])
print([each.lineno for each in caught])

# declined: fuse
