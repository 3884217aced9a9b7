def main(rows):
    kept = []
    total = sum(kept.append(x * row for x in (1,)) or row for row in rows)
    return total, [list(items) for items in kept]


print(main([1, 2, 3, 4, 5, 6, 7]))
