# An f-string can return its operand itself, which must then be owned.
def f(a):
    def label(x): return f"{x}"
    pair = label(a*3) or any(c for c in a)
    junk = ["z"*len(a)*3 for i in range(50)]
    print(pair)
f("abcdefgh")

# rewritten: inline
