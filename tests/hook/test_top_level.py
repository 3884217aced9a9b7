"""Only those who run a module with its globals as its locals get the rewritten top level."""

import pytest

from tests.conftest import prints

# Says whether the top level that is running has been rewritten.
WORK = """
import sys
rows = [(0, 1)]
for row in rows:
    found = any(cell for cell in row)
print("__cellopt__" in sys._getframe().f_code.co_names, locals() is globals())
"""
MAIN_BLOCK = "if __name__ == '__main__':" + WORK.replace("\n", "\n    ")


@pytest.mark.parametrize("target", [["work.py"], ["-m", "work"], ["-c", "import work"], ["-c", WORK]])
def test_scripts_and_imports(project, target):
    project.write("work.py", WORK)
    assert [project.run(*target) for _ in ("cold", "warm")] == [prints("True True")] * 2


def test_a_script_with_only_a_loop_and_no_cache(project):
    loop = "import dis, sys\nn = 3\nwhile n:\n    n -= 1\n"
    project.write("work.py", loop + "print(dis.opmap['STORE_GLOBAL'] in sys._getframe().f_code.co_code[::2])")
    assert project.run("work.py", PYTHONDONTWRITEBYTECODE="1") == prints("True")
    assert project.run("--disable", "toplevel", "work.py") == prints("False")


def test_other_users_of_get_code_get_it_plain(project):
    project.write("work.py", WORK)
    source = """if 1:
        import importlib.util, work
        global_names, local_names = {}, {}
        exec(work.__loader__.get_code("work"), global_names, local_names)
        print(*sorted(local_names), *global_names)
    """
    assert project.run("-c", source) == prints("True True\nFalse False\nfound row rows sys __builtins__")


@pytest.mark.parametrize("target", [["work.py"], ["-m", "work"]])
def test_a_module_that_was_imported_first_is_optimized_as_a_program_too(project, target):
    project.write("work.py", MAIN_BLOCK)
    assert project.run("-c", "import work") == (0, "", "")
    assert project.run(*target) == prints("True True")


def test_tracebacks_are_the_same(project):
    project.write("work.py", WORK.replace("cell for", "1 / cell for"))
    assert project.run("work.py") == project.python("work.py")


def test_without_columns_tracebacks_are_the_same(project):
    project.write("work.py", WORK.replace("cell for", "1 / cell for"))
    assert project.run("work.py", PYTHONNODEBUGRANGES="1") == project.python("work.py", PYTHONNODEBUGRANGES="1")


def test_a_module_whose_namespace_watches_stores_gets_it_plain(project):
    project.write("work.py", WORK)
    source = """if 1:
        import importlib.util
        class Watching(dict):
            def __setitem__(self, name, value):
                print(name)
                super().__setitem__(name, value)
        class Module: pass
        module = Module()
        module.__dict__ = Watching(__name__="work")
        importlib.util.find_spec("work").loader.exec_module(module)
    """
    assert project.run("-c", source) == prints("sys\nrows\nrow\nfound\nFalse True")


def test_a_first_import_has_the_order_of_sets_that_python_gives_it(project):
    project.write("work.py", "for row in [(0, 1)] * 2: print([n for n in {8, 0, 16}], any(cell for cell in row))")
    command = "-c", "import work"
    assert project.run(*command, PYTHONDONTWRITEBYTECODE="1") == project.python(*command, PYTHONDONTWRITEBYTECODE="1")


def test_a_built_cache_with_no_pyc_has_that_order_too(project):
    project.write("work.py", "def f(row): return [n for n in {8, 0, 16}], any(cell for cell in row)\nprint(f([1]))")
    assert project.python("-m", "cellopt", "build", "work.py")[0] == 0 and project.entries()
    command = "-c", "import work"
    assert project.run(*command, PYTHONDONTWRITEBYTECODE="1") == project.python(*command, PYTHONDONTWRITEBYTECODE="1")
