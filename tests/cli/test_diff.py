import shutil
from pathlib import Path


def new_side(diff):
    return "\n".join(line[1:] for line in diff.splitlines()[2:] if line[0] in "+ ")


def test_shows_the_loop_of_changed_functions_only(cellopt):
    status, stdout, stderr = cellopt("diff", "lib.py")
    assert (status, stderr) == (0, "") and stdout.startswith("--- lib.py\n+++ lib.py (optimized)\n@@ -1,2 +1,")
    assert "-    return all(value > floor for value in values)\n" in stdout
    after = new_side(stdout)
    assert "if all is builtins.all:" in after and "for value in values:" in after and "break" not in after
    assert "untouched" not in stdout and "except" not in stdout and "None" not in stdout
    assert len(after.splitlines()) <= 12


def test_folded_entry_is_a_signature(project, cellopt):
    source = """
        def move(*args):
            if not 2 <= len(args) <= 3:
                raise TypeError("move(x, y[, steps])")
            x = args[0]
            y = args[1]
            steps = args[2] if len(args) > 2 else 1
            return (x + y) * steps
    """
    project.write("entry.py", source)
    after = new_side(cellopt("diff", "entry.py")[1])
    assert after.startswith("def move(x, y, steps=1") and "args[" not in after


def test_header_is_kept_and_new_signatures_show(project, cellopt):
    source = """
        @register
        def wide(values: list, floor: int = 0) -> bool:
            return any(value > floor for value in values)

        def pair(*args):
            a, b = args
            return a + b
    """
    project.write("entry.py", source)
    stdout = cellopt("diff", "--rewrite-signatures", "entry.py")[1]
    assert " @register\n def wide(values: list, floor: int = 0) -> bool:\n" in stdout
    assert "-def pair(*args):\n-    a, b = args\n+def pair(a, b" in stdout


def test_bytecode(cellopt):
    before, after = cellopt("diff", "--dis", "--function", "positive", "lib")[1].split("@@ positive: optimized @@")
    assert "MAKE_CELL" in before and "FOR_ITER" in after.partition("Disassembly of")[0]
    assert "__cellopt__" in after and " at 0x" not in before


def test_says_when_nothing_changes(cellopt):
    status, stdout, stderr = cellopt("diff", "--function", "untouched", "lib.py")
    assert (status, stdout) == (0, "") and "No function named untouched is rewritten" in stderr


def test_no_internal_name_shows_in_odd_programs(project, cellopt):
    shutil.copytree(Path(__file__).parents[1] / "conformance", project.folder / "odd")
    status, stdout, stderr = cellopt("diff", "odd")
    assert (status, stderr) == (0, "") and stdout.count("\n@@") > 100
    assert not [
        line for line in stdout.splitlines() if line[:1] == "+" and ("\\x00cellopt" in line or "None.<" in line)
    ]


def test_old_side_is_the_source_and_what_stays_is_context(project, cellopt):
    source = """\
class Shelf:
\tdef holds(self, wanted: "list"=(),
\t\t\tstrict=False):  # why
\t\t'''One.

\t\tTwo.'''
\t\tlimit = 0x10; name = "é"

\t\t# a remark
\t\tif not strict in (True, False): raise TypeError("strict")
\t\tfound = any(item > limit
\t\t            for item in wanted)  # the search
\t\treturn (found, name)
"""
    project.write("shelf.py", source.replace("\n", "\r\n").encode())
    lines = cellopt("diff", "shelf.py")[1].splitlines()
    assert lines[2].startswith("@@ -8,6 +8,")
    assert [line[1:] for line in lines[3:] if line[0] in "- "] == source.splitlines()[7:]
    assert [line[1:] for line in lines[3:] if line[0] == "-"] == source.splitlines()[10:12]
    assert "+\t\t\tfor item in wanted:" in lines


def test_bookkeeping_is_left_out_but_not_variables_that_are_named_like_it(project, cellopt):
    source = """
        def scale(*args):
            a, b = args
            checked = a * b
            made = None
            return checked + checked, made

        def work(rows):
            for row in rows:
                rows = scale(row, 2)
            return tuple(row for row in rows)
    """
    project.write("loop.py", source)
    after = new_side(cellopt("diff", "--function", "work", "loop.py")[1])
    assert "if unpatched(scale):" in after and "checked = " in after and "return tuple(items)" in after
    assert "no function" not in after and ":=" not in after and "False" not in after


def test_guarded_method_is_one_lookup_and_one_test(project, cellopt):
    source = """
        class Shelf:
            def first(self, test):
                for book in self.books:
                    if test(book):
                        return book

        def look_up(shelf, title):
            return shelf.first(lambda item: item.title == title)
    """
    project.write("shelf.py", source)
    after = new_side(cellopt("diff", "shelf.py")[1])
    assert "first = shelf.first\n" in after and "if unpatched(first):" in after
    assert "first(lambda item: item.title == title)" in after and "while" not in after


def test_top_level_statement_is_shown_in_its_place(project, cellopt):
    source = "rows = [[1]] * 9999\nif rows:\n  for row in rows:  # each\n    found = any(x for x in row)\n"
    project.write("top.py", source)
    header, *lines = cellopt("diff", "top.py")[1].rpartition("\n@@ ")[2].splitlines()
    assert header.startswith("-3,2 +3,") and header.endswith("<module>")
    assert lines[:2] == ["   for row in rows:  # each", "-    found = any(x for x in row)"]
    assert lines[2] == "+    if any is builtins.any:"


def test_top_level_loops(project, cellopt):
    project.write("top.py", "while n:\n    n -= 1\nfor row in rows:\n    found = any(cell for cell in row)\n")
    lines = cellopt("diff", "top.py")[1].splitlines()
    assert {"+# its variables are looked up as a function looks up globals", " for row in rows:"} <= {*lines}
    assert any(line.startswith("+        for cell in ") for line in lines)
    assert not any("global " in line or "def " in line for line in lines)
    assert "STORE_GLOBAL" in cellopt("diff", "--dis", "top.py")[1]
