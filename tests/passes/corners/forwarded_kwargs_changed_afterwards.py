from operator import methodcaller


class Template:
    def format(self, **fields):
        return sorted(fields)


def make(**kwargs):
    return kwargs.setdefault("render", methodcaller("format", **kwargs))


print(make(a=1)(Template()))

# rewritten: entry
