class Resource:
    def __del__(self):
        print("freed")


def run(*args):
    first = args[0]
    step = args[1] if len(args) > 1 else 1
    _rest = args[2:]
    del args
    print("working", first, step)


run(1, 2, Resource())

# rewritten: entry
