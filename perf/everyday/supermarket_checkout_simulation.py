"""Discrete-event simulation comparing how shoppers choose a checkout lane."""

import heapq
import itertools
import os
import random
from collections import deque
from dataclasses import dataclass
from statistics import fmean

SCALE = int(os.environ.get("SCALE", "20"))


@dataclass
class Shopper:
    arrived: float
    items: int


class Lane:
    def __init__(self, seconds_per_item, limit=None):
        self.seconds_per_item = seconds_per_item
        self.limit = limit
        self.queue = deque()

    def accepts(self, shopper):
        return self.limit is None or shopper.items <= self.limit

    def service_time(self, shopper):
        return 25 + shopper.items * self.seconds_per_item

    @property
    def backlog(self):
        return sum(self.service_time(shopper) for shopper in self.queue)


class Store:
    def __init__(self, cost, seed=7):
        self.cost = cost
        self.rng = random.Random(seed)
        self.lanes = [Lane(2.0, limit=10), Lane(2.5), Lane(2.5), Lane(3.0), Lane(3.5), Lane(4.0)]
        self.now = 0.0
        self.events = []
        self.ids = itertools.count()
        self.waits = []
        self.walked_out = 0

    def schedule(self, delay, action, *args):
        heapq.heappush(self.events, (self.now + delay, next(self.ids), action, args))

    def arrive(self):
        self.schedule(self.rng.expovariate(1 / 14), self.arrive)
        shopper = Shopper(self.now, 1 + int(self.rng.expovariate(1 / 18)))
        lane = min((lane for lane in self.lanes if lane.accepts(shopper)), key=self.cost)
        if len(lane.queue) >= 8:
            self.walked_out += 1
            return
        lane.queue.append(shopper)
        if len(lane.queue) == 1:
            self.serve(lane)

    def serve(self, lane):
        shopper = lane.queue[0]
        self.waits.append(self.now - shopper.arrived)
        self.schedule(lane.service_time(shopper), self.finish, lane)

    def finish(self, lane):
        lane.queue.popleft()
        if lane.queue:
            self.serve(lane)

    def run(self, until):
        self.schedule(0, self.arrive)
        while self.now < until:
            self.now, _, action, args = heapq.heappop(self.events)
            action(*args)


if __name__ == "__main__":
    strategies = {
        "fewest people": lambda lane: len(lane.queue),
        "fewest items": lambda lane: sum(s.items for s in lane.queue),
        "least work": lambda lane: lane.backlog,
    }
    for name, cost in strategies.items():
        store = Store(cost)
        store.run(until=SCALE * 6 * 3600)
        print(f"{name:<14} served={len(store.waits)} left={store.walked_out} wait={fmean(store.waits):.1f}s")
