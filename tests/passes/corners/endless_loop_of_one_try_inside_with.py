import contextlib


def serve(requests, log):
    def answer(table, key):
        return table[key]

    try:
        with contextlib.suppress(IndexError):
            while True:
                try:
                    log.append(answer({1: "one"}, requests.pop()))
                except KeyError as error:
                    log.append(error)
    finally:
        log.append("done")
    return log


print(serve([1, 2, 1], []))
# rewritten: inline
