"""coverage.py must see every line and branch as written, so a module that it watches gets plain code."""

import json
import sys

import pytest

from tests.libraries.harness import Optimized, needs, same

pytestmark = needs("coverage")

SHOP = """
    def total(prices, limit):
        def capped(price):
            if price > limit:
                return limit
            return price
        def unused():
            return limit
        return sum(
            capped(price)
            for price in prices
        )
"""
CORES = ["ctrace", "pytrace", *(["sysmon"] if sys.version_info >= (3, 12) else [])]


@pytest.mark.parametrize("core", CORES)
def test_reports_are_the_same_even_with_a_warm_cache(project, core):
    assert same(project, "import shop; print(shop.total([1, 2], 5))", shop=SHOP).functions("shop") == {"total"}
    branches = [] if core == "sysmon" and sys.version_info < (3, 14) else ["--branch"]

    def measure(**environment):
        done = project.python("-m", "coverage", "run", *branches, "app.py", COVERAGE_CORE=core, **environment)
        assert done == (0, "3\n", "")
        return json.loads(project.python("-m", "coverage", "json", "-q", "-o", "-")[1])["files"]["shop.py"]

    plain = measure()
    assert plain["missing_lines"] == [5, 8]
    assert measure(CELLOPT="1", CELLOPT_OPTIONS="--packages=*") == plain
    run = Optimized(project, "")
    assert run.rewrites_in("coverage")  # imported before it starts to measure, so the hook was on
    assert not run.functions("shop")
