"""Writes CPython's location table (InternalDocs/code_objects.md)."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    Position = tuple[int | None, int | None, int | None, int | None]  # line, end line, column, end column

# The forms of an entry. The ten below ONE_LINE are the short ones, and the two above it also move to a later line.
ONE_LINE, NO_COLUMNS, LONG, NOWHERE = 10, 13, 14, 15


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
        if end_line == line and column is not None and end_column is not None:
            if step == 0 and column < 80 and 0 <= end_column - column < 16:
                found += head | column >> 3 << 3, (column & 7) << 4 | end_column - column
                continue
            if 0 <= step < 3 and column < 128 and end_column < 128:
                found += head | ONE_LINE + step << 3, column, end_column
                continue
        numbers = [step << 1 if step >= 0 else -step << 1 | 1]
        further_lines = 0 if end_line is None else end_line - line
        if column is not None and end_column is not None:
            numbers += further_lines, column + 1, end_column + 1
        elif further_lines:
            numbers += further_lines, 0, 0
        found.append(head | (LONG if numbers[1:] else NO_COLUMNS) << 3)
        for number in numbers:
            while number >= 64:
                found.append(64 | number & 63)
                number >>= 6
            found.append(number)
    return found
