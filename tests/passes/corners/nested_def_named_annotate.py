import traceback


def make(limit):
    def __annotate__(xs):
        return any(x > limit for x in xs)

    return __annotate__


try:
    make(1)([None])
except TypeError as error:
    print([entry.name for entry in traceback.extract_tb(error.__traceback__)])

# declined: fuse
