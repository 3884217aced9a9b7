"""Coroutines on an asyncio loop fill orders, with local helpers both plain and async."""

import asyncio

ORDERS = [[((n + k * 7) % 20, 1 + (n + k) % 4) for k in range(1 + n % 4)] for n in range(50)]


async def fill(order, stock, prices):
    taken = []

    def available(sku, quantity):
        return stock[sku] >= quantity

    async def restock(sku):
        await asyncio.sleep(0)
        stock[sku] += 200

    async def reserve(sku, quantity):
        while not available(sku, quantity):
            await restock(sku)
        stock[sku] -= quantity
        taken.append((sku, quantity))

    if not all(sku in prices for sku, _ in order):
        return 0
    for sku, quantity in order:
        await reserve(sku, quantity)
    return sum(prices[sku] * quantity for sku, quantity in taken)


async def clerk(stock, prices):
    takings = 0
    for _ in range(100):
        for order in ORDERS:
            takings += await fill(order, stock, prices)
    return takings


async def shop():
    stock = dict.fromkeys(range(20), 0)
    prices = {sku: 100 + 15 * sku for sku in range(19)}
    return await asyncio.gather(*(clerk(stock, prices) for _ in range(4)))


def work():
    return asyncio.run(shop())


if __name__ == "__main__":
    print(work())
