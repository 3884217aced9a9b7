"""IPython's autoreload moves new code objects into the functions that a session already holds."""

import pytest

from tests.libraries.harness import needs, same

pytestmark = needs("IPython")


@pytest.mark.parametrize("mode", ["2", "2 --full"], ids=["changed functions", "whole module"])
def test_edits_reach_old_references_and_inlined_copies(project, mode):
    project.env["IPYTHONDIR"] = str(project.folder / "ipython")
    run = same(
        project,
        f"""
        import os
        from pathlib import Path
        from IPython.core.interactiveshell import InteractiveShell

        def edit(old, new):
            path = Path("shop.py")
            later = path.stat().st_mtime + 10
            path.write_text(path.read_text().replace(old, new))
            os.utime(path, (later, later))

        shell = InteractiveShell.instance()
        shell.run_cell("%load_ext autoreload\\n%autoreload {mode}")
        shell.run_cell("from shop import Cart, doubled, taxed; cart = Cart([1, 2]); tax = taxed(10)")
        SHOW = "print(doubled([1, 2]), cart.total(), tax(1), taxed(10)(1))"
        shell.run_cell(SHOW)
        for old, new in ("in items:", "in reversed(items):"), ("price for", "price * 100 for"), ("fee = 1", "fee = 5"):
            edit(old, new)
            shell.run_cell(SHOW)
        """,
        shop="""
        def each(items, block):
            for item in items:
                block(item)

        def doubled(numbers):
            found = []
            each(numbers, lambda number: found.append(number * 2))
            return found

        def taxed(rate):
            fee = 1
            return lambda price: price * rate + fee

        class Cart:
            def __init__(self, prices):
                self.prices = prices

            def total(self):
                return sum(tuple(price for price in self.prices))
        """,
    )
    assert run.lines == ["[2, 4] 3 11 11", "[4, 2] 3 11 11", "[4, 2] 300 11 11", "[4, 2] 300 11 15"]
    assert run.functions("shop") >= {"doubled", "Cart.total"}
    assert run.rewrites_in("IPython")
