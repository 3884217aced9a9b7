"""Writes CPython's location table (InternalDocs/code_objects.md)."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    Position = tuple[int | None, int | None, int | None, int | None]  # line, end line, column, end column

ONE_LINE, LONG, NOWHERE = 10, 14, 15


def entries(units: int, previous_line: int, position: "Position") -> list[int]:
    """The bytes that put `units` code units at `position`. Uses no builtin, as a program may patch those."""
    line, end_line, column, end_column = position
    found: list[int] = []
    while units > 0:
        head = 0x80 | (units if units < 8 else 8) - 1
        units -= 8
        if line is None:
            found.append(head | NOWHERE << 3)
            continue
        step, previous_line = line - previous_line, line
        if column is None or end_column is None:
            column = end_column = -1
        elif 0 <= step < 3 and end_line == line and column < 128 and end_column < 128:
            found += head | ONE_LINE + step << 3, column, end_column
            continue
        found.append(head | LONG << 3)
        for number in (
            step << 1 if step >= 0 else -step << 1 | 1,
            (end_line or line) - line,
            column + 1,
            end_column + 1,
        ):
            while number >= 64:
                found.append(64 | number & 63)
                number >>= 6
            found.append(number)
    return found
