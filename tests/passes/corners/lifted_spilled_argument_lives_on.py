# An argument given by keyword goes when the callee rebinds it.
class R:
    def __init__(s,n): s.n=n
    def __del__(s): print("del",s.n)
import os
def f(k):
    def h(a,b):
        a=None
        print(os.getcwd() and k)
    h(b=R(1).n,a=R(2))
f(1)

# declined: inline
