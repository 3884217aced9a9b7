import os


class Big:
    size = "x"

    def __del__(self):
        print("released")


def drained():
    data = Big()
    try:
        frozenset(data.size + x for x in [1])
    except TypeError:
        data = None
        print("retrying")


def sort_key():
    data = Big()
    try:
        sorted([1], key=lambda x: data.size + x)
    except TypeError:
        data = None
        print("retrying")


def lifted():
    data = Big()

    def work():
        os.getcwd()
        return data.size + 1

    try:
        work()
    except TypeError:
        data = None
        print("retrying")


drained()
sort_key()
lifted()

# rewritten: lift
