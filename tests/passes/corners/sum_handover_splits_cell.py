class Number(int):
    __gt__ = int.__add__  # its result is no bool


def main(rows):
    kept = []
    total = sum((kept.append(x * row for x in (1,)) or row) > 0 for row in rows)
    return total, [list(items) for items in kept]


print(main(map(Number, [1, 2, 3])))
