def rows():
    def extras(note=None):
        if note is not None:
            yield note

    for line in extras():
        yield line


print(list(rows()))

# rewritten: inline
