def main():
    state = "old"

    def source():
        try:
            yield 1
        finally:
            print("closing sees", state)

    def first():
        for _ in source():
            return "new"

    state = first()
    return state


print(main())

# rewritten: inline
