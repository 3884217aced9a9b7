errors = []


class Resource:
    def __del__(self):
        print("released")


def collect(count):
    try:
        int("x")
    except ValueError as error:
        errors.append(error)
    return list(Resource() for _ in range(count))


collect(1)
print("after the call")
errors.clear()

# rewritten: fuse
