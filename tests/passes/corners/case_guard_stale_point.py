def main(kind, xs):
    match kind:
        case 0:
            limit = 10
            print(any(x > limit for x in xs))
        case _ if max(xs, key=lambda x: x % limit):
            print("taken")


try:
    main(1, [1])
except NameError as error:
    print(error)

# rewritten: fuse
