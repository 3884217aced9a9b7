# A callback that is a constant once it is inlined fails as a call, not in the compiler.
def main():
    def pick(handler=None):
        return handler

    print(pick())
    return pick()("event")


try:
    main()
except TypeError as error:
    print(error)

# rewritten: inline
