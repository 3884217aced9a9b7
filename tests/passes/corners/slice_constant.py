# From 3.14 a constant can hold a slice.
class A:
    def __getitem__(s,k): return k
def f(a,xs): return a[1:2, 3], a[:, 0], any(x for x in xs)
print(f(A(),[1]))

# rewritten: fuse
