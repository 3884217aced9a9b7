"""Every call fails inside code that gets inlined, so its traceback entries have to be rebuilt."""


def in_generator(values, divisor):
    return any(value // divisor for value in values)


def in_local_function(values, divisor):
    def scaled(value):
        return value // divisor

    return scaled(values[0]) + scaled(values[1])


def in_three_levels(values, divisor):
    def scaled(value):
        return value // divisor

    return any(all(scaled(value + step) for step in values) for value in values)


def caught_inside(values, divisor):
    def scaled(value):
        try:
            return value // divisor
        except ZeroDivisionError:
            return 0

    return scaled(values[0]) + scaled(values[1])


def prepare(name):
    function = globals()[name]

    def work():
        caught = 0
        for _ in range(1_000):
            try:
                function((1, 2, 3), 0)
            except ZeroDivisionError:
                caught += 1
        return caught

    return work
