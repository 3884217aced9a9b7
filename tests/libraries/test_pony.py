"""Pony decompiles generator expressions and lambdas to SQL, and reads variables from their frames and its caller's."""

from tests.libraries.harness import needs, same

pytestmark = needs("pony")

SHOP = """
    from pony.orm import *

    db = Database("sqlite", ":memory:")

    class Item(db.Entity):
        price = Required(int)

    db.generate_mapping(create_tables=True)
    with db_session:
        for number in range(1, 6):
            Item(price=number * 10)
"""
QUERIES = """
        def selected(limit):
            return tuple(price for price in select(item.price for item in Item if item.price > limit).order_by(1))

        def aggregated(limit):
            return sum(item.price for item in Item if item.price > limit), max(item.price for item in Item)

        def aggregated_over_a_literal():
            limit = 25
            return min(item.price for item in Item if item.price > limit)

        def nested(limit):
            query = select(a.id for a in Item if a.price == max(b.price for b in Item if b.price < limit))
            return list(id for id in query)

        def member(limit):
            return list(id for id in select(a.id for a in Item if a.price in (b.price for b in Item if b.id > limit)))

        def by_lambda(limit):
            step = 10
            return sorted(item.id for item in Item.select(lambda item: item.price > limit + step))

        def aggregate_in_a_lambda(limit):
            query = Item.select(lambda a: a.price == max(b.price for b in Item if b.price < limit))
            return sorted(item.id for item in query)

        def by_text(prices):
            limit = next(price for price in prices if price > 20)
            return sorted(db.select("id from Item where price > $limit"))

        with db_session:
            print(selected(30), selected(40))
            print(aggregated(30), aggregated(40))
            print(aggregated_over_a_literal())
            print(nested(30), nested(50))
            print(member(3), member(4))
            print(by_lambda(20), by_lambda(30))
            print(by_text([10, 30]), by_text([40]))
            print(aggregate_in_a_lambda(30), aggregate_in_a_lambda(50))
"""
RESULTS = [
    "(40, 50) (50,)",
    "(90, 50) (50, 50)",
    "30",
    "[2] [4]",
    "[4, 5] [5]",
    "[4, 5] [5]",
    "[4, 5] [5]",
    "[2] [4]",
]


def test_a_module_that_imports_pony_is_left_alone(project):
    run = same(project, "\n        from pony.orm import *\n        from shop import Item, db" + QUERIES, shop=SHOP)
    assert run.lines == RESULTS
    assert not run.functions()
    assert "imports pony" in run.reasons("selected")


def test_queries_in_a_module_that_never_names_pony(project):
    run = same(project, "\n        from shop import *" + QUERIES, shop=SHOP)
    assert run.lines == RESULTS
    assert run.functions() >= {"selected", "nested", "by_lambda"}
