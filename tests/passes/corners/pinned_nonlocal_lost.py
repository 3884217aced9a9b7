import os


def lifted():
    try:
        import no_such_module as backend  # an import pins it
    except ImportError:
        backend = None

    def use(name):
        nonlocal backend
        backend = name

    def setup(name):
        os.getcwd()
        use(name)

    setup("fallback")
    return backend


def real_closure():
    last = 0

    def record(x):
        def store():
            nonlocal last
            last = x

        store()

    class Report:  # so does a mention in a class
        def show(self):
            return last

    return record, Report()


def drained(xs, k):
    total = 0
    found = frozenset((total := total + x * k) for x in xs)

    class Report:
        value = total

    return sorted(found), Report.value


print(lifted())
record, report = real_closure()
record(7)
print(report.show())
print(drained([1, 2], 3))

# rewritten: inline
