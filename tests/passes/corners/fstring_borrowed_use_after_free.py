# Fstring borrowed use after free.
def f(a):
    def label(x): return f"{x}"
    pair = label(a*3) or any(c for c in a)
    junk = ["z"*len(a)*3 for i in range(50)]
    print(pair)
f("abcdefgh")
