"""Keep an order book and a rolling median of its trades in sorted containers.
Needs: sortedcontainers==2.4.0
"""

import hashlib
import random
from collections import deque

from sortedcontainers import SortedDict, SortedList

RANDOM = random.Random(3)
ORDERS = [(RANDOM.random() < 0.5, RANDOM.randrange(900, 1100), RANDOM.randrange(1, 20)) for _ in range(40_000)]


def work():
    asks, window, recent, medians = SortedDict(), SortedList(), deque(), []
    for selling, price, size in ORDERS:
        if selling:
            asks[price] = asks.get(price, 0) + size
        elif asks and asks.peekitem(0)[0] <= price:
            best, offered = asks.popitem(0)
            if offered > size:
                asks[best] = offered - size
            window.add(best)
            recent.append(best)
            if len(recent) > 200:
                window.remove(recent.popleft())
            medians.append(window[len(window) // 2])
    result = medians[::50], list(asks.irange(1000, 1050))
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
