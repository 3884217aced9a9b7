line = "the global"


def last_line():
    def extras(note=None):
        if note is not None:
            yield note

    for line in extras():
        pass
    try:
        return line
    except UnboundLocalError:
        return "no lines"


print(last_line())

# rewritten: inline
