# A full slice of a tuple is that tuple.
def d(*args):
    x = args[0]; y = args[1]; u = args[:]
    return u is args
print(d(1, 2))

# declined: entry
