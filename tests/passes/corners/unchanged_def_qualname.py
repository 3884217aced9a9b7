# Unchanged def qualname.
def outer():
    def helper():
        def mid():
            def inner(): pass
            return inner
        return mid
    return helper()
print(outer()().__qualname__)
