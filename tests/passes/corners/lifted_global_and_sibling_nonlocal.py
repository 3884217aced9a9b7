# One name can be a global in a function and a nonlocal in its helper.
n=50
def f():
    n=0
    def inc():
        nonlocal n
        n+=1
    def rec(d):
        global n
        if d: rec(d-1)
        inc()
        n+=1
    rec(2)
    return n
print(f(),n)

# declined: inline
