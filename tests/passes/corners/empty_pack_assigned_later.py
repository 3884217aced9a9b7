def head(*args):
    first = args[0]
    rest = args[1:]
    print(first)
    rest = None
    return first


def main():
    return head(1)


print(main())

# rewritten: inline
