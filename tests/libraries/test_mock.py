"""`mock.patch` replaces the very functions that optimized code has inlined."""

import pytest

from tests.libraries.harness import same


@pytest.mark.parametrize("options", [(), ("--stdlib",)], ids=["default", "stdlib"])
def test_patches_take_effect_and_end(project, options):
    run = same(
        project,
        """
        import inspect
        from unittest import mock
        import shop

        def show():
            print(shop.has_free([1, 0]), shop.total([1, 2]), shop.product([2, 3]), shop.doubled([1]), shop.gap())

        show()
        with mock.patch("builtins.any", return_value="any") as fake:
            result = shop.has_free([1, 0])
        (generator,) = fake.call_args.args
        print(result, generator.__qualname__, list(generator))
        with (
            mock.patch("shop.sum", return_value="sum"),
            mock.patch("functools.reduce", return_value="reduce"),
            mock.patch("shop.each", autospec=True) as each,
            mock.patch.object(shop, "distance", wraps=shop.distance) as distance,
        ):
            show()
        print(inspect.signature(each.call_args.args[1]), distance.call_args)
        show()
        print(inspect.signature(mock.create_autospec(shop.distance)))
        """,
        options=options,
        shop="""
        import functools

        def has_free(prices):
            return any(price == 0 for price in prices)

        def total(prices):
            return sum(tuple(price for price in prices))

        def product(numbers):
            return functools.reduce(lambda left, right: left * right, numbers)

        def each(items, block):
            for item in items:
                block(item)

        def doubled(numbers):
            found = []
            each(numbers, lambda number: found.append(number * 2))
            return found

        def distance(*args):
            if len(args) != 2:
                raise TypeError("two points")
            start, end = args[0], args[1]
            return end - start

        def gap():
            return distance(1, 5)
        """,
    )
    assert run.lines == [
        "True 3 6 [2] 4",
        "any has_free.<locals>.<genexpr> [False, True]",
        "True sum reduce [] 4",
        "(number) call(1, 5)",
        "True 3 6 [2] 4",
        "(*args)",
    ]
    assert run.functions("shop") >= {"has_free", "total", "product", "doubled", "gap"}
    assert bool(run.rewrites_in("unittest")) == bool(options)
