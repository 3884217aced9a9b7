# `enumerate` and `reduce` let go of an item when they get the next, whichever `yield` that comes from.
from functools import reduce


class Page:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("dropped", self.name)


def pages(names):
    yield Page("cover")
    for name in names:
        yield name
        yield Page(name)


def book(names):
    yield from [Page("jacket")]
    yield from pages(names)


def main(names):
    for number, page in enumerate(pages(names)):
        print(number)
    page = None
    for number, page in enumerate(book(names)):
        print(number)
    page = None
    print(reduce(lambda total, page: print(total) or total + 1, pages(names), 0))


main("ab")

# rewritten: inline
