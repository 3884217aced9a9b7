"""Build the sales report from the order export."""

import csv
import io
import os
import random
from collections import defaultdict
from datetime import date
from decimal import Decimal

SCALE = int(os.environ.get("SCALE", "20"))
REGIONS = ["North", "South", "East", "West"]
PRICES = {"Desk": "249.00", "Chair": "119.50", "Lamp": "34.99", "Shelf": "79.95", "Cable": "6.49"}


def make_export(count):
    rng = random.Random(2024)
    days = [f"2024-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 29)]
    columns = [
        days,
        REGIONS,
        [f"customer {n}" for n in range(400)],
        [f"{name},{price}" for name, price in PRICES.items()],
        ["1", "1", "2", "3", "5", "12"],
        ["", "", "5%", "10%"],
        ["paid"] * 12 + ["refunded"],
    ]
    rows = zip(*(rng.choices(column, k=count) for column in columns))
    return "date,region,customer,product,price,qty,discount,status\n" + "\n".join(map(",".join, rows))


def load_orders(text):
    orders = []
    for row in csv.DictReader(io.StringIO(text)):
        row = {key: value.strip() for key, value in row.items()}
        discount = Decimal(row["discount"].rstrip("%") or 0) / 100
        row["qty"] = int(row["qty"])
        row["date"] = date.fromisoformat(row["date"])
        row["customer"] = row["customer"].title()
        row["net"] = round(Decimal(row["price"]) * row["qty"] * (1 - discount), 2)
        orders.append(row)
    return orders


def revenue_by(orders, key):
    totals = defaultdict(Decimal)
    for order in orders:
        totals[key(order)] += order["net"]
    return totals


def quarter(day):
    return (day.month - 1) // 3 + 1


def print_row(label, *cells):
    print(f"{label:<14}" + "".join(f"{cell:>16,}" for cell in cells))


def main():
    orders = load_orders(make_export(3000 * SCALE))
    paid = [o for o in orders if o["status"] == "paid"]
    print_row("Revenue", sum(o["net"] for o in paid))
    print_row("Refunded", sum(o["net"] for o in orders if o["status"] == "refunded"))

    pivot = revenue_by(paid, lambda o: (o["region"], quarter(o["date"])))
    for region in REGIONS:
        print_row(region, *(pivot[region, q] for q in range(1, 5)))

    for product in PRICES:
        sold = [o for o in paid if o["product"] == product]
        print_row(product, sum(o["qty"] for o in sold), sum(o["net"] for o in sold))

    customers = revenue_by(paid, lambda o: o["customer"])
    for name, total in sorted(customers.items(), key=lambda kv: kv[1], reverse=True)[:3]:
        print_row(name, total)


if __name__ == "__main__":
    main()
