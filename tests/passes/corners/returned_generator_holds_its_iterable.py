# From 3.15 a generator expression keeps its iterable alive, also after the function that made it has returned.
class Lines:
    def __iter__(self):
        return iter("ab")

    def __del__(self):
        print("closed")



def doubled(lines):
    return (line * 2 for line in lines)


def opened():
    lines = Lines()
    return (line for line in lines)


def main():
    for line in doubled(Lines()):
        print(line)
    for line in opened():
        print(line)


main()

# rewritten: fuse inline
