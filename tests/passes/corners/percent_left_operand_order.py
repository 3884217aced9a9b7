def main():
    def argument():
        print("argument")
        return 1

    return "{}".format() % (argument(), 2)


try:
    main()
except IndexError as error:
    print(error)

# declined: inline
