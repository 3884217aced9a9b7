class Resource:
    ok = True

    def __del__(self):
        print("freed")


errors = []


def check(text):
    try:
        int(text)
    except ValueError as error:
        errors.append(error)
    return any(r.ok for r in [Resource()])


print("returned", check("x"))
errors.clear()

# rewritten: fuse
