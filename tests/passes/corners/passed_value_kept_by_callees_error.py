ERRORS = []


class Resource:
    size = 1

    def __del__(self):
        print("released")


def parse(text):
    try:
        return int(text)
    except ValueError as error:
        ERRORS.append(error)
        return 0


def lifted(parser):
    resource = Resource()

    def read(text):
        return parser.parse(text) + resource.size

    read("x")
    resource = None
    print("after")


def sort_key():
    resource = Resource()
    sorted(["x"], key=lambda text: parse(text) + resource.size)
    resource = None
    print("after")


def drained():
    resource = Resource()
    frozenset(parse(text) + resource.size for text in "x")
    resource = None
    print("after")


class Parser:
    parse = staticmethod(parse)


lifted(Parser)
ERRORS.clear()
sort_key()
ERRORS.clear()
drained()
ERRORS.clear()

# rewritten: lift
