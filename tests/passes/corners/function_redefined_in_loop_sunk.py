def main():
    def report():
        return current()

    callbacks = []
    for step in range(3):

        def current(step=step):
            return step

        if step == 0:
            callbacks.append(report)
    return callbacks[0]()


print(main())

# declined: inline
