# The jump that ends the inner `finally` has the position of the call before it, but the outer one is not in that call.
import traceback


def find(items, test):
    if test(items):
        return items


def main(turns, values):
    try:
        for turn in turns:
            try:

                def outer(first):
                    def inner(second):
                        return find(second, lambda x: x) if min(y for y in values if turn) else find(first, abs)

                    return inner(inner(first))

                print(outer(turn))
            finally:
                print("inner")
    finally:
        print("outer")


try:
    main(1, [2])
except TypeError as error:
    print([entry.name for entry in traceback.extract_tb(error.__traceback__)])

# rewritten: inline
