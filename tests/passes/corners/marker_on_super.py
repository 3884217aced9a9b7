# `super()` can be an operand.
class B:
    def m(s): return 1
class A(B):
    def m(s,xs):
        return (super() or any(x for x in xs)).m()
print(A().m([1]))

# rewritten: fuse
