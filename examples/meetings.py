"""Books meetings into rooms and prints how long it took. Run it with `python`, then with `python -m cellopt run`."""

import random
import time

ROOMS = [
    {"seats": 4, "equipment": {"screen"}},
    {"seats": 8, "equipment": {"screen", "board"}},
    {"seats": 20, "equipment": {"screen", "board", "camera"}},
]


def suits(room, people, needs):
    return people <= room["seats"] and all(item in room["equipment"] for item in needs)


def clashes(booked, start, end):
    return any(start < until and since < end for since, until in booked)


def book(requests):
    bookings = [[] for _ in ROOMS]
    for start, end, people, needs in requests:
        for room, booked in zip(ROOMS, bookings, strict=True):
            if suits(room, people, needs) and not clashes(booked, start, end):
                booked.append((start, end))
                break
    return sum(len(booked) for booked in bookings)


def random_request(dice):
    start = dice.randrange(8, 16)
    needs = dice.sample(["screen", "board", "camera"], dice.randrange(3))
    return start, start + dice.randrange(1, 5), dice.randrange(2, 10), needs


def main():
    dice = random.Random(1)
    days = [[random_request(dice) for _ in range(20)] for _ in range(200)]
    started = time.perf_counter()
    booked = sum(book(day) for _ in range(100) for day in days)
    print(f"booked {booked} meetings in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
