# A function keeps its qualified name when the one around it moves.
def outer():
    def helper():
        def mid():
            def inner(): pass
            return inner
        return mid
    return helper()
print(outer()().__qualname__)

# rewritten: inline
