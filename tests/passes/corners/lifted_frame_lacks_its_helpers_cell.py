# A lifted function gets the cell that its helper needs, but its frame in a traceback does not show that variable.
import traceback


def parse(text):
    position = 0

    def take():
        nonlocal position
        position += 1
        return text[position - 1]

    def nested(depth):
        return nested(depth + 1) if take() == "(" else depth

    try:
        return nested(0)
    finally:
        print(position)


try:
    parse("((")
except IndexError as error:
    for frame, _ in [*traceback.walk_tb(error.__traceback__)][2:]:
        print(frame.f_code.co_name, [name for name in sorted(frame.f_locals) if name not in ("nested", "take")])

# rewritten: lift
