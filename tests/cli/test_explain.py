import json

import pytest

from tests.cli.conftest import LIBRARY


def records(cellopt, *args):
    status, stdout, stderr = cellopt("explain", "--json", *args)
    assert (status, stderr) == (0, "")
    return json.loads(stdout)


def test_says_what_was_done_and_what_is_to_blame(cellopt):
    status, stdout, _ = cellopt("explain", "lib.py")
    fused, boxed, *totals = stdout.splitlines()
    assert status == 0 and fused.startswith("lib.py:2:15: generator in positive: fuse: ")
    assert boxed.startswith("lib.py:8:5: closure in counter: no ")
    assert "`n` stays in a cell" in boxed and "line 11" in boxed
    assert totals[-1] == "1 of 2 sites rewritten, in 1 file."


def test_json_and_options(cellopt):
    first = records(cellopt, "lib")[0]
    expected = {"file": "lib.py", "line": 2, "column": 15, "function": "positive", "rewrite": "fuse", "applied": True}
    assert first.items() >= expected.items() and first["reason"]
    assert not any(record["applied"] for record in records(cellopt, "lib.py", "--disable", "fuse"))
    assert [record["line"] for record in records(cellopt, "--declined", "lib.py")] == [8]


def test_module_names_and_folders_without_running_them(project, cellopt):
    for name in "shop/__init__.py", "shop/cart.py", "shop/old/__init__.py", "shop/.hidden/x.py":
        project.write(name, "1 / 0\n" + LIBRARY)
    assert {record["file"] for record in records(cellopt, "shop.cart")} == {"shop/cart.py"}
    files = {record["file"] for record in records(cellopt, "shop", "--exclude", "shop.old")}
    assert files == {"shop/__init__.py", "shop/cart.py"}


def test_code_that_is_not_looked_at_is_listed(project, cellopt):
    project.write("top.py", "class A:\n    n = sum(x for x in ())\ndef f(xs):\n    return any(x for x in xs), locals()")
    outside, plain = cellopt("explain", "top.py")[1].splitlines()[:2]
    assert outside.startswith("top.py:2:12: generator in A: no fuse: it is made in the body of a class")
    assert plain.startswith("top.py:3:1: f: stays plain: ") and "`locals`" in plain


def test_one_broken_file_does_not_hide_the_rest(project, cellopt):
    project.write("broken.py", "def f(:\n")
    status, stdout, stderr = cellopt("explain", ".")
    assert status == 1 and "lib.py:2:15" in stdout and stderr.startswith("broken.py:1:7: syntax error")


@pytest.mark.parametrize("head, encoding", [("\ufeff#", "utf-8"), ("# coding: latin-1", "latin-1")])
def test_columns_count_characters_in_any_encoding(project, cellopt, head, encoding):
    project.write("[red]odd.py", f"{head}\r\ndef f(é):\r\n\treturn 'é', any(x for x in é)\r\n".encode(encoding))
    assert cellopt("explain", "[red]odd.py")[1].startswith("[red]odd.py:3:17: generator in f: fuse")


def test_top_level_sites(project, cellopt):
    project.write("top.py", "once = all(n for n in rows)\nfor row in rows:\n    found = any(cell for cell in row)\n")
    once, loop, fused = cellopt("explain", "top.py")[1].splitlines()[:3]
    assert once.startswith("top.py:1:11: generator in <module>: no fuse: it is made at the top level")
    assert loop.startswith("top.py:2:1: loop in <module>: toplevel: ")
    assert fused.startswith("top.py:3:16: generator in <module>: fuse: ")
