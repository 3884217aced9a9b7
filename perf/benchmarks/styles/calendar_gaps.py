"""Local generator functions feed each other to find the free slots in a day of meetings."""

DAYS = [
    sorted(((480 + (day * 53 + k * 97) % 560), 20 + (day + k) % 4 * 15) for k in range(2 + day % 5))
    for day in range(30)
]


def free_slots(meetings, opens, closes, length):
    def busy():
        for start, minutes in meetings:
            if start < closes and start + minutes > opens:
                yield start, start + minutes

    def gaps():
        cursor = opens
        for start, end in busy():
            if start > cursor:
                yield cursor, start
            if end > cursor:
                cursor = end
        if cursor < closes:
            yield cursor, closes

    def starts(begin, end):
        while begin + length <= end:
            yield begin
            begin += length

    def slots():
        for begin, end in gaps():
            yield from starts(begin, end)

    return list(slots())


def longest_meeting_run(meetings, pause):
    def runs():
        first = last = meetings[0][0]
        for start, minutes in meetings:
            if start - last > pause:
                yield last - first
                first = start
            if start + minutes > last:
                last = start + minutes
        yield last - first

    return max(runs())


def work():
    slots = minutes = 0
    for _ in range(260):
        for meetings in DAYS:
            slots += len(free_slots(meetings, 540, 1020, 30)) + len(free_slots(meetings, 540, 720, 60))
            minutes += longest_meeting_run(meetings, 15)
    return slots, minutes


if __name__ == "__main__":
    print(work())
