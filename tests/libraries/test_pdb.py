"""pdb stops on lines and prints variables."""

from tests.libraries.harness import Optimized, same

SHOP = """
    def total(prices, limit):
        fee = 1
        def capped(price):
            return min(price, limit) + fee
        return sum(capped(price) for price in prices)
"""


def test_a_function_with_a_breakpoint_keeps_its_frames_and_variables(project):
    run = same(
        project,
        """
        import shop

        def inspected(prices):
            count = [0]
            def visit(price):
                count[0] += price
                breakpoint()
            return any(visit(price) for price in prices)

        inspected([shop.total([1, 9], 5)])
        """,
        shop=SHOP,
        stdin="p price, count\nup\nup\np prices, visit.__name__\ncontinue\n",
    )
    assert "(Pdb) (8, [8])" in run.lines and "(Pdb) ([8], 'visit')" in run.lines
    assert "breakpoint" in run.reasons("inspected")
    assert run.functions("shop") == {"total"}


def test_post_mortem_walks_through_inlined_code(project):
    run = same(
        project,
        """
        import pdb, shop

        try:
            shop.total([1, None], 5)
        except TypeError as error:
            pdb.post_mortem(error.__traceback__)
        """,
        shop=SHOP,
        stdin="list\nup\nup\np prices, limit\ndown\ncontinue\n",
    )
    stops = [line.rpartition(")")[0].rpartition(")")[2] for line in run.lines if "shop.py(" in line]
    assert stops == ["capped(", "<genexpr>(", "total(", "<genexpr>("]
    assert "(Pdb) ([1, None], 5)" in run.lines
    assert run.functions("shop") == {"total"}


def test_a_program_started_under_pdb_gets_plain_code_even_with_a_warm_cache(project):
    assert same(project, "import shop; print(shop.total([1, 9], 5))", shop=SHOP).functions("shop") == {"total"}
    session = "break shop.py:5\ncontinue\np price, fee\ncontinue\np price, fee\ncontinue\nquit\n"
    plain = project.python("-m", "pdb", "app.py", stdin=session)
    assert "(Pdb) (1, 1)" in plain[1] and "(Pdb) (9, 1)" in plain[1]
    assert project.python("-m", "pdb", "app.py", stdin=session, CELLOPT="1") == plain
    assert not Optimized(project, "").functions("shop")
