# A base case may read a parameter whose default is a negative number.
def f(xs):
    def search(lo, best=-1):
        if lo >= len_:
            return best
        return search(lo + 1, xs[lo]) if xs[lo] else search(lo + 1)
    len_ = len(xs)
    return search(0)
print(f([1, 0, 2]))

# rewritten: inline
