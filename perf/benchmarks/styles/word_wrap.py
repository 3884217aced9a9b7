"""Helpers share state through a dict and one-item lists, as code written before nonlocal does."""

WORDS = "a paragraph of ordinary words is broken into lines that fit within the given number of columns".split()
DEPTHS = [1, 2, 2, 3, 1, 2, 3, 3, 1]


def wrap(words, columns):
    lines = []
    state = {"line": "", "width": 0, "slack": 0}

    def flush():
        if state["line"]:
            lines.append(state["line"])
            state["slack"] += columns - state["width"]
        state["line"] = ""
        state["width"] = 0

    def fits(word):
        return state["width"] + 1 + len(word) <= columns

    def write(text):
        state["line"] += text
        state["width"] += len(text)

    for word in words:
        if not fits(word):
            flush()
        elif state["width"]:
            write(" ")
        write(word)
    flush()
    return lines, state["slack"]


def number_headings(depths):
    chapter, section, paragraph = [0], [0], [0]

    def enter(depth):
        if depth == 1:
            chapter[0] += 1
            section[0] = paragraph[0] = 0
        elif depth == 2:
            section[0] += 1
            paragraph[0] = 0
        else:
            paragraph[0] += 1
        return chapter[0], section[0], paragraph[0]

    return [enter(depth) for depth in depths]


def work():
    total = 0
    for _ in range(120):
        for columns in range(20, 70):
            lines, slack = wrap(WORDS, columns)
            total += len(lines) + slack + sum(number_headings(DEPTHS)[-2])
    return total


if __name__ == "__main__":
    print(work())
