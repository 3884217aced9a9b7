# A method that fails its guard is called at its written position, also as the iterable of a generator expression.
class Shelf:
    def books(self, step):
        for book in self.stock:
            yield book * step


class Empty:
    def books(self):
        return []


def main(shelf):
    return list(book for book in shelf.books(2))


main(Empty())

# rewritten: fuse inline
