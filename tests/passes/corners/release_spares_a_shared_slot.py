def main(items):
    flag = 1
    if any(map(lambda item: flag, items)):
        raise StopIteration
    yield flag


any(main([2, 3]))

# rewritten: inline
