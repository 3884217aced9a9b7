def pick(n):
    global last
    row = [n, n]
    found = (last := row) or any(x > n for x in row)
    row = last = None
    other = ["something", "else"]
    return found, other


print(pick(1))

# rewritten: fuse
