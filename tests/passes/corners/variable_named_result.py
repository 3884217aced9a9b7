# A variable may have the name of a temporary.
def lookup(rows):
    return [(next((result for flag in flags if flag), "none"), result) for result, flags in rows]
print(lookup([("a", []), ("b", [1])]))

def f(xs, keep):
    r = next((result for result in xs if keep.append(lambda: result)), "default"), 1
    return r
globals()["next"] = lambda *a: "patched"
print(f([1, 2], []))

# rewritten: fuse
