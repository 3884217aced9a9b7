"""The sweep over whole libraries must notice what it is there to notice."""

import pytest

from tests.suites import stdlib_functions


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "__init__.py").write_text("def raised(prices): return sorted(price + 1 for price in prices)")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize("mode", [[], ["--rewrite-signatures"], ["--plain"]])
def test_sweeps_a_package_by_name(mode, capsys):
    assert stdlib_functions.main([*mode, "--package", "shop"]) == 0
    assert "3 code objects, 1 files" in capsys.readouterr().out


def test_reports_damaged_code(monkeypatch, capsys):
    monkeypatch.setattr(stdlib_functions, "mended", lambda code: code.replace(co_linetable=b""))
    assert stdlib_functions.main(["--plain", "--package", "shop"]) == 1
    assert "raised, line 1: the location table covers 0" in capsys.readouterr().out


def test_names_a_package_that_is_not_installed(capsys):
    with pytest.raises(SystemExit):
        stdlib_functions.main(["--package", "shop", "no_such_shop"])
    assert "no file of no_such_shop" in capsys.readouterr().err
