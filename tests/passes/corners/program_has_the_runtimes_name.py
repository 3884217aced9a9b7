# An attribute or a local variable may have the name under which optimized code finds the runtime.
class Holder:
    __cellopt__ = "attribute"

    def check(self, items):
        __cellopt__ = "local"
        return any(item for item in items), self.__cellopt__, __cellopt__


def share(items):
    return list(6 // item for item in items)


print(Holder().check([0, 1]))
print(share([1, 2]))
share([0])

# rewritten: fuse
