def main(xs):
    try:
        1 / 0
    except ZeroDivisionError as error:
        lines = (f"{x} {error}" for x in xs)
    else:
        return []
    return list(lines)


try:
    main([1])
except NameError as error:
    print(type(error).__name__, error)

# declined: fuse
