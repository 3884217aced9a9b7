# A loop remembers the function whose code it has checked, but not beyond its own statement.
import weakref


class Shelf:
    def each(self, visit):
        for book in "ab":
            visit(book)


def main(shelf, turns):
    seen = []
    for _ in range(turns):
        shelf.each(lambda book: seen.append(book))
    method = weakref.ref(Shelf.each)
    del Shelf.each
    print(seen, method())


main(Shelf(), 12)

# rewritten: inline
