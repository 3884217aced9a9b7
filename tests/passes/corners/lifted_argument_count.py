import json


def silent(text, unit):
    def parse(t):
        return json.loads(t) * scale

    def safe(t):
        try:
            return parse(t)
        except Exception:
            return None

    scale = 2 * unit
    return safe(text)


def parity(n, k):
    def even(i):
        try:
            return k if i == 0 else odd(i - 1)
        except KeyError:
            return None

    def odd(i):
        return -k if i == 0 else even(i - 1)

    k += 1
    return even(n)


def drained(texts, n):
    def parse(t):
        try:
            return json.loads(t) * scale
        except ValueError:
            return 0

    scale = n + 1
    return frozenset(parse(t) for t in texts)


def owner_has_try(n):
    def first(t):
        return json.loads(t) * n

    try:
        n += 1
    except ValueError:
        pass

    def second(t):
        return json.dumps(first(t))

    return second("2")


for function, values in (silent, ("1", 3)), (parity, (3, 1)), (drained, (["1"], 2)), (owner_has_try, (2,)):
    try:
        print(function(*values))
    except TypeError as error:
        print(error)

# rewritten: lift
