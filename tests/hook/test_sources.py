"""Wherever plain Python's import or start succeeds, so does ours, with the same code."""

import os
import sys

import pytest

from tests.conftest import FOLDED, MODULE, prints

AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can do that")


def test_sources_as_they_were_saved(project):
    text = MODULE.encode()
    project.write("a.py", b"x = 1\n\x0c" + text)
    project.write("b.py", b"# caf\xe9 -*- coding: latin-1 -*-\n" + text)
    project.write("c.py", (b"# coding: latin-1\nx = '\xe9'\n" + text).replace(b"\n", b"\r"))
    project.write("d.py", b'"""Works without\nimport torch\n"""\n' + text + b"# jit(f) is slower\n")
    assert project.run("-c", "import a, b, c, d; print(a.ON, b.ON, c.ON, d.ON)") == prints("True True True True")


@pytest.mark.parametrize(
    ("mode", "flags"), [("unchecked-hash", []), ("checked-hash", ["--check-hash-based-pycs", "never"])]
)
def test_unchecked_pyc_is_what_runs(project, mode, flags):
    project.write("own.py", MODULE + "print('as built', ON)")
    project.python("-m", "compileall", "--invalidation-mode", mode, "own.py")
    assert project.python(*flags, "-c", "import own", CELLOPT="1") == prints("as built True")
    project.write("own.py", MODULE + "print('edited since')")
    assert project.python("-m", "cellopt", "build", "own.py")[0] == 0
    assert project.python(*flags, "-c", "import own", CELLOPT="1") == prints("as built False")


def test_pyc_that_python_still_trusts_runs_if_the_edit_does_not_compile(own):
    own.python("-c", "import own")
    source = own.folder / "own.py"
    before = source.stat()
    source.write_text("(" * before.st_size)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert own.run("-c", "import own; print(own.ON)") == prints("False")


def test_unreadable_source_with_a_pyc(own):
    own.python("-c", "import own")
    source = """if 1:
        import sys
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]).endswith("own.py"):
                raise PermissionError(13, "Permission denied")
        sys.addaudithook(refuse)
        import own
        print(own.ON)"""
    assert own.run("-c", source) == prints("False")


@AS_ROOT
@pytest.mark.parametrize("before", ["", "import first"], ids=["optimizer not loaded", "optimizer loaded"])
def test_chroot(own, before):
    own.write("first.py", MODULE)
    own.write("jail/inside.py", MODULE + FOLDED)
    source = f"import os, sys\n{before}\nos.chroot('jail'); sys.path[:] = ['/']\nimport inside; print(inside.g(1, 2))"
    assert own.run("-c", source) == prints("3")


@pytest.mark.parametrize("target", [["{}/app.py"], ["-m", "app"], ["-c", "import app"]], ids=["script", "-m", "-c"])
def test_deleted_working_folder(own, target):
    own.write("app.py", "import sys, own; print(sys.path, file=sys.stderr); print(own.ON)")
    leave = (
        "import os, sys; os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone'); os.execv(sys.argv[1], sys.argv[1:])"
    )
    start, target = ("-c", leave, sys.executable), [word.format(own.folder) for word in target]
    own.env["PYTHONPATH"] = str(own.folder)
    status, stdout, search_path = own.python(*start, *target)
    assert (status, stdout) == (0, "False\n")
    assert own.python(*start, "-m", "cellopt", "run", *target) == (0, "True\n", search_path)
    assert own.python(*start, *target, CELLOPT="1") == (0, "True\n", search_path)


def test_hook_that_puts_its_loader_on_every_module_keeps_only_those_it_changes(own):
    """As `beartype_package` does. This one also writes what it has changed to the ordinary `.pyc`."""
    own.write("typed.py", MODULE + "NOTE = 'written'")
    source = """if 1:
        import sys
        from importlib.machinery import FileFinder, SourceFileLoader
        class Rewriting(SourceFileLoader):
            def source_to_code(self, data, *rest):
                return super().source_to_code(data.replace(b"'written'", b"'changed'"), *rest)
        sys.path_hooks.insert(0, lambda path: FileFinder(path, (Rewriting, [".py"])))
        sys.path_importer_cache.clear()
        import own, typed
        print(own.ON, typed.ON, typed.NOTE, type(own.__loader__).__name__)"""
    assert own.run("-c", source) == own.run("-c", source) == prints("True False changed Rewriting")


def test_numba_is_handed_the_code_that_was_imported(own):
    own.write("numba/__init__.py", "")
    own.write("numba/core/bytecode.py", "def get_code_object(function): return function.__code__")
    source = """if 1:
        import pathlib, own
        path = pathlib.Path("own.py")
        text = path.read_text()
        path.write_text(text.replace(">", "<"))
        from numba.core.bytecode import get_code_object
        print(own.ON, get_code_object(own.f) == compile(text, "", "exec").co_consts[0])
        path.write_text(text)"""
    assert own.run("-c", source) == own.run("-c", source) == prints("True True")
