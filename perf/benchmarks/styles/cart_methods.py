"""Methods of a shopping cart use local helpers and generator expressions that close over self."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    category: str
    cents: int
    quantity: int
    fragile: bool = False


class Cart:
    def __init__(self, items, discounts, tax_percent):
        self.items = items
        self.discounts = discounts
        self.tax_percent = tax_percent

    def count(self, category):
        return sum(item.quantity for item in self.items if item.category == category)

    def subtotal(self):
        def discounted(item):
            percent = self.discounts.get(item.category, 0)
            return item.cents * (100 - percent) // 100

        return sum(discounted(item) * item.quantity for item in self.items)

    def shipping(self, free_from):
        if any(item.fragile for item in self.items):
            return 900
        if all(item.cents >= free_from for item in self.items):
            return 0
        return 400 + 50 * self.count("books")

    def receipt(self, free_from):
        lines = []
        total = 0

        def charge(label, cents):
            nonlocal total
            if cents:
                lines.append((label, cents))
                total += cents

        charge("goods", self.subtotal())
        charge("shipping", self.shipping(free_from))
        charge("tax", total * self.tax_percent // 100)
        return lines, total


CATALOGUE = [Item(("books", "food", "toys")[n % 3], 150 + n * 37 % 900, 1 + n % 3, n % 13 == 0) for n in range(50)]
CARTS = [Cart(CATALOGUE[n : n + 1 + n % 5], {"books": 10, "toys": 25}, 8) for n in range(45)]


def work():
    revenue = printed = 0
    for _ in range(400):
        for cart in CARTS:
            lines, total = cart.receipt(300)
            revenue += total
            printed += len(lines)
    return revenue, printed


if __name__ == "__main__":
    print(work())
