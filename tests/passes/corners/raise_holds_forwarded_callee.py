class Factory:
    def make(self, **details):
        return ValueError()

    def __del__(self):
        print("released")


def fail(**kwargs):
    if kwargs:
        raise Factory().make(**kwargs)
    Factory().make(**kwargs)


try:
    fail(code=1)
except ValueError:
    print("handler")

# rewritten: entry
