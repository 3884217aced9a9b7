# A comprehension's variable may be named like a global that inlined code reads.
G=9
def n(xs):
    def h(): return [G for _ in xs]
    a=[G for G in xs]
    return a,h()
print(n([7]))

G=9
def n(xs):
    a=[G for G in xs]
    return a,list([G for _ in xs] for _ in xs)
print(n([7]))

# rewritten before 3.12: inline
# rewritten from 3.12: lift
