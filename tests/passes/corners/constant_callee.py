def main():
    def pick(handler=None):
        return handler

    return pick()("event")


try:
    main()
except TypeError as error:
    print(error)
