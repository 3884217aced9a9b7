"""A drawing interface accepts several call forms by unpacking *args and **kwargs by hand."""


def colour(*args, **kwargs):
    alpha = kwargs.get("alpha", 255)
    if len(args) == 1:
        red = green = blue = args[0]
    elif len(args) == 3:
        red, green, blue = args
    else:
        raise TypeError("colour() takes a grey level, or red, green and blue")
    return red, green, blue, alpha


class Canvas:
    def __init__(self):
        self.position = 0, 0
        self.shapes = []

    def move_to(self, *args):
        if len(args) == 1:
            x, y = args[0]
        else:
            x, y = args
        self.position = x, y

    def line_to(self, *args, **kwargs):
        x, y = args
        width = kwargs.pop("width", 1)
        stroke = kwargs.pop("stroke", None)
        if kwargs:
            raise TypeError(f"unexpected options: {', '.join(kwargs)}")
        self.shapes.append(("line", self.position, (x, y), width, stroke))
        self.position = x, y

    def rectangle(self, *args, **kwargs):
        args = list(args)
        width = args.pop(0)
        height = args.pop(0) if args else width
        radius = args.pop(0) if args else 0
        fill = kwargs["fill"] if "fill" in kwargs else colour(255)
        self.shapes.append(("rectangle", self.position, (width, height), radius, fill))

    def square(self, side, **kwargs):
        self.rectangle(side, **kwargs)


def bar_chart(values):
    canvas = Canvas()
    for index, value in enumerate(values):
        left = 12 * index
        canvas.move_to(left, 0)
        canvas.rectangle(10, value, fill=colour(value, 80, 200 - value))
        canvas.line_to(left + 10, 0)
        canvas.move_to((left + 5, value))
        canvas.line_to(left + 5, value + 8, width=2, stroke=colour(40, alpha=128))
        canvas.square(3)
    return canvas.shapes


def work():
    values = [n * 37 % 200 for n in range(30)]
    drawn = 0
    for _ in range(600):
        shapes = bar_chart(values)
        drawn += len(shapes)
    return drawn, shapes[-4:]


if __name__ == "__main__":
    print(work())
