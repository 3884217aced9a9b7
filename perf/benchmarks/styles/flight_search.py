"""A flight search ranks its offers with map, filter, reduce and key functions."""

from collections import namedtuple
from functools import reduce

Flight = namedtuple("Flight", "number departs minutes fare stops")
ROUTES = [
    [
        Flight(10 * route + k, 300 + (route * 41 + k * 173) % 900, 70 + k * 23, 80 + (route + k * 59) % 240, k % 3)
        for k in range(4 + route % 6)
    ]
    for route in range(30)
]


def search(flights, earliest, budget, bag_fee, hour_value):
    in_time = filter(lambda flight: flight.departs >= earliest, flights)
    priced = map(lambda flight: (flight, flight.fare + bag_fee * (flight.stops + 1)), in_time)
    offers = list(filter(lambda offer: offer[1] <= budget, priced))
    if not offers:
        return None
    best, _ = min(offers, key=lambda offer: offer[1] + offer[0].minutes * hour_value // 60)
    latest, _ = max(offers, key=lambda offer: offer[0].departs)
    average = reduce(lambda total, offer: total + offer[1], offers, 0) // len(offers)
    typical = sorted(offers, key=lambda offer: abs(offer[1] - average))[:3]
    return best.number, latest.number, tuple(map(lambda offer: offer[0].number, typical))


def work():
    total = 0
    for earliest in range(300, 900, 2):
        for flights in ROUTES:
            if found := search(flights, earliest, 320, 25, 30):
                best, latest, typical = found
                total += best + latest + sum(typical)
    return total


if __name__ == "__main__":
    print(work())
