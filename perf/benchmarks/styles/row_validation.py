"""Local helpers validate imported rows; one row in eight raises through them and is reported."""


class RowError(Exception):
    pass


def load(row, line):
    def fail(field, problem):
        raise RowError(f"line {line}: {field} {problem}")

    def required(field):
        value = row.get(field)
        if not value:
            fail(field, "is missing")
        return value

    def integer(field, low, high):
        try:
            value = int(required(field))
        except ValueError:
            fail(field, "is not a number")
        if not low <= value <= high:
            fail(field, f"is not between {low} and {high}")
        return value

    def choice(field, options):
        value = required(field)
        if value not in options:
            fail(field, "is not one of " + ", ".join(repr(option) for option in options))
        return value

    return required("name"), integer("age", 0, 120), integer("seats", 1, 9), choice("plan", ("free", "team"))


ROWS = [{"name": f"user{n}", "age": str(18 + n), "seats": str(1 + n % 9), "plan": "team"} for n in range(32)]
ROWS[3]["name"] = ""
ROWS[11]["age"] = "forty"
ROWS[19]["seats"] = "12"
ROWS[27]["plan"] = "gold"


def work():
    seats = 0
    problems = set()
    for _ in range(1_100):
        for line, row in enumerate(ROWS, 1):
            try:
                seats += load(row, line)[2]
            except RowError as error:
                problems.add(str(error))
    return seats, sorted(problems)


if __name__ == "__main__":
    print(work())
