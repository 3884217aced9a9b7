def reader(*args, **kwargs):
    sep = kwargs.get("sep", " ")

    def reset():
        nonlocal args
        args = ()

    return (lambda: args), reset, sep


def joined(*args, **kwargs):
    sep = kwargs.pop("sep", " ")
    if args := [a for a in args if a]:
        return sep.join(args)
    return ""


def main():
    print(reader("a", "b")[0]())
    print(joined("a", "", "b", sep="-"))


main()

# rewritten: entry
