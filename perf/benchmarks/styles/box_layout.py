"""Local helpers with default and keyword-only parameters lay out a dialog."""


def dialog(width, fields, *, margin=8, row_height=20, compact=False):
    boxes = []
    top = margin

    def clamp(value, low=0, high=width - 2 * margin):
        return low if value < low else high if value > high else value

    def place(kind, size=width, *, indent=0, height=row_height, align="left"):
        size = clamp(size - indent, low=16)
        left = width - margin - size if align == "right" else margin + indent
        boxes.append((kind, left, top, size, height))

    def next_row(rows=1, gap=2 if compact else 6):
        nonlocal top
        top += rows * row_height + gap

    place("title", height=row_height + 4)
    next_row(gap=12)
    for label, lines in fields:
        place("label", size=7 * len(label))
        place("input", indent=90, height=lines * row_height)
        next_row(rows=lines)
    place("button", 80, align="right")
    next_row()
    return boxes, top + margin


FIELDS = [("Name", 1), ("Address", 3), ("Telephone", 1)]


def work():
    total = 0
    for _ in range(35):
        for width in range(200, 600, 2):
            boxes, height = dialog(width, FIELDS)
            _, compact_height = dialog(width, FIELDS[:2], margin=4, compact=True)
            total += boxes[-1][1] + height + compact_height
    return total


if __name__ == "__main__":
    print(work())
