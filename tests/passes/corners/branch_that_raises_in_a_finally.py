FAILS = False


def pack(**options):
    return options


def run(**kwargs):
    pack(**kwargs)
    try:
        (1 for _ in [1, 0, 3])
    finally:
        if FAILS:
            raise KeyError from None


print(run(a=1))
# rewritten: entry
