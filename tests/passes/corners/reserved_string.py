# A program may hold the strings that stand for links.
def f(xs): return any(x for x in xs), "\0cellopt:len", "\0cellopt table"
print(f([1]))
