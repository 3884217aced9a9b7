def main(rows, k):
    pick = lambda first, second: first + k
    for row in (row for row in rows):
        kept = filter(lambda item: item > k, [row, pick(second=k + k, first=row)])
        print(list(kept))


main([1, 0, 3], 2)
# rewritten: fuse inline
