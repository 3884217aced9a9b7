"""The comparison must notice what it is there to notice."""

from argparse import Namespace

import pytest

from tests.suites import compare
from tests.suites.packages import PYTEST

SUITE = """
    import os, sys
    import shop

    OPTIMIZED = "cellopt.hook.loader" in sys.modules

    def test_total():
        assert shop.total([1, 2]) == 3

    def test_sample():
        {body}
"""
FUSED = "def total(prices): return sum(tuple(price for price in prices))"


@pytest.mark.parametrize(
    "shop, body, excused, status, message",
    [
        pytest.param(FUSED, "assert False", [], 0, "In the code: 1 rewrite in 1 module", id="fails both ways"),
        pytest.param(FUSED, "assert not OPTIMIZED", [], 1, "plain ['passed'], cellopt ['failed']", id="differs"),
        pytest.param(FUSED, "assert not OPTIMIZED", ["*test_sample"], 0, "1 excused", id="listed"),
        pytest.param(FUSED, "OPTIMIZED and os._exit(0)", ["*"], 1, "the cellopt run did not finish", id="dies"),
        pytest.param("total = sum", "pass", [], 1, "In the code: nothing was rewritten", id="vacuous"),
    ],
)
def test_verdict(project, monkeypatch, capsys, shop, body, excused, status, message):
    project.write("shop.py", shop)
    path = project.write("test_shop.py", SUITE.format(body=body))
    monkeypatch.setattr(compare, "EXCEPTIONS", [{"tests": excused}])
    suite = compare.Suite("shop", [*PYTEST, str(path)], project.folder, "*/test_shop.py")
    assert compare.compare([suite], Namespace(logs=project.folder / "logs", jobs=1, reuse_plain=False)) == status
    assert message in capsys.readouterr().out
