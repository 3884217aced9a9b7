"""typeguard recompiles functions from their source, and gives the new code the cells of the old."""

from tests.libraries.harness import needs, same

pytestmark = needs("typeguard")

ATTEMPT = """
    from typeguard import TypeCheckError

    def attempt(function, *args):
        try:
            print(function(*args))
        except TypeCheckError as error:
            print(error)
"""
SHOP = """
    def total(prices: list[int]) -> int:
        return sum(tuple(price for price in prices))
"""


def test_the_decorator_on_functions_and_closures(project):
    run = same(
        project,
        """
        from attempt import attempt
        from typeguard import typechecked

        @typechecked
        def total(prices: list[int]) -> int:
            return sum(tuple(price for price in prices))

        def limiter(limits):
            limit = min(each for each in limits)
            @typechecked
            def within(prices: list[int]) -> bool:
                return all(price <= limit for price in prices)
            return within

        def charger():
            fee = 1
            @typechecked
            def charge(price: int) -> int:
                return price + fee
            return charge

        for good, bad, function in ([1, 2], ["1"], total), ([1, 2], ["1"], limiter([2, 3])), (1, "1", charger()):
            attempt(function, good)
            attempt(function, bad)
        """,
        attempt=ATTEMPT,
    )
    assert run.lines[::2] == ["3", "True", "2"]
    assert all("is not an instance of int" in line for line in run.lines[1::2])
    assert run.functions() >= {"total", "limiter"}
    assert run.rewrites_in("typeguard")


def test_the_import_hook_keeps_its_modules(project):
    run = same(
        project,
        """
        from attempt import attempt
        from typeguard import install_import_hook

        install_import_hook("checked")
        import checked, unchecked

        attempt(checked.total, [1.5])
        attempt(unchecked.total, [1.5])
        """,
        attempt=ATTEMPT,
        checked=SHOP,
        unchecked=SHOP,
    )
    assert "is not an instance of int" in run.lines[0] and run.lines[1] == "1.5"
    assert not run.functions("checked")
    assert run.functions("unchecked") == {"total"}
