import marshal
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import cache_from_source
from pathlib import Path

import pytest

import cellopt
from cellopt.hook.cache import pyc_path
from tests.conftest import FUNCTION, prints

GOOD = (0, "True app.py lib.py\n", "")
MISSED = "import lib, sys; print('cellopt.hook.miss' in sys.modules)"


def misses(app, *options, flags=(), **env):
    status, stdout, stderr = app.python(*flags, "-m", "cellopt", "run", *options, "-c", MISSED, **env)
    assert (status, stderr) == (0, "")
    return stdout == "True\n"


def block_folder(app):
    """A file in the place of `__pycache__` stops even root from writing there."""
    app.write("__pycache__", "")


def test_entry_lies_beside_a_plain_pyc_that_stays_plain(app):
    assert misses(app) and not misses(app)
    [entry] = app.entries()
    source = app.folder / "lib.py"
    plain = Path(cache_from_source(source))
    assert entry.parent == plain.parent and entry != plain
    assert marshal.loads(plain.read_bytes()[16:]) == compile(source.read_bytes(), source, "exec")


def test_cached_start_imports_only_the_hook(app):
    app.write("main.py", "import lib, sys\ndef f(v): return any(x for x in v)\nprint(*sys.modules)")
    app.run("--exclude=x*", "main.py")
    added = set(app.run("--exclude=x*", "main.py")[1].split()) - set(app.python("-m", "main")[1].split())
    assert {name.partition(".")[0] for name in added} <= {"cellopt", *sys.builtin_module_names}
    assert "cellopt.pipeline" not in added


@pytest.mark.parametrize("age", [0, 0.1], ids=["new file", "settled file"])
def test_key_is_the_content_not_the_time(app, age):
    source = app.write("lib.py", "def positive(values): return 1")
    before = source.stat()
    time.sleep(age)
    assert app.run("app.py")[1] == "1 app.py lib.py\n"
    app.write("lib.py", "def positive(values): return 2")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert app.run("app.py")[1] == "2 app.py lib.py\n"
    source.touch()
    assert not misses(app)


@pytest.mark.parametrize(
    ("options", "flags"),
    [(["--disable=fuse"], []), (["--rewrite-signatures"], []), ([], ["-O"]), ([], ["-Xno_debug_ranges"])],
)
def test_variants_are_cached_side_by_side(app, options, flags, tmp_path):
    app.env["PYTHONPYCACHEPREFIX"] = str(tmp_path / "prefix")
    assert misses(app) and misses(app, *options, flags=flags)
    assert not misses(app) and not misses(app, *options, flags=flags)


def test_optimization_level_reaches_the_code(app):
    app.write("lib.py", "def positive(values):\n    assert not all(v for v in values)\n    return __debug__")
    assert app.python("-OB", "-m", "cellopt", "run", "app.py") == (0, "False lib.py\n", "")


def test_change_to_the_optimizer_is_a_miss(app, checkout):
    assert misses(app) and not misses(app)
    pipeline = checkout / "pipeline.py"
    pipeline.write_text(pipeline.read_text().replace("Source", "source", 1))
    assert misses(app)
    assert len(app.entries()) == 1


def test_installed_copy_keeps_its_cache_when_times_change(app, checkout):
    (checkout.parent / "setup.cfg").unlink()
    assert misses(app)
    (checkout / "pipeline.py").touch()
    assert not misses(app)


def test_another_build_of_one_version_is_a_miss(app, checkout):
    record = checkout.parent / f"cellopt-{cellopt.__version__}.dist-info" / "RECORD"
    record.parent.mkdir()
    record.write_text("../../bin/cellopt,sha256=here,1\ncellopt/pipeline.py,sha256=old,1\n")
    assert misses(app)
    record.write_text(record.read_text().replace("here", "elsewhere"))
    assert not misses(app)
    record.write_text(record.read_text().replace("old", "new"))
    assert misses(app)


DAMAGE = {
    "empty": lambda data: b"",
    "header only": lambda data: data[:32],
    "torn": lambda data: data[:-9],
    "changed": lambda data: data.replace(b"positive", b"negative"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_entry_is_a_miss_and_is_replaced(app, damage):
    misses(app)
    [entry] = app.entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert misses(app) and not misses(app)


def test_moved_tree_has_its_new_file_names(app):
    app.write("lib.py", "def positive(values): return all(1 / value for value in values)")
    misses(app)
    app.folder = app.folder.rename(app.folder.with_name("moved"))
    assert not misses(app)
    source = "import lib; lib.positive([0])"
    assert app.run("-c", source) == app.python("-c", source)


def test_dont_write_bytecode_still_reads(app):
    assert misses(app, flags=["-B"]) and not app.entries() and not app.user_cache.exists()
    assert misses(app) and not misses(app, flags=["-B"])


def test_pycache_prefix(app, tmp_path):
    assert misses(app, PYTHONPYCACHEPREFIX=str(tmp_path / "prefix"))
    assert not app.entries() and list((tmp_path / "prefix").rglob("lib.*cellopt*"))


def test_private_source_gets_a_private_entry(app):
    (app.folder / "lib.py").chmod(0o600)
    misses(app)
    assert app.entries()[0].stat().st_mode & 0o777 == 0o600


def test_unwritable_folder_uses_the_per_user_cache(app):
    block_folder(app)
    assert misses(app) and not misses(app)
    assert app.user_cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(os.geteuid() == 0, reason="root ignores the mode")
def test_read_only_tree(app):
    app.folder.chmod(0o555)
    assert misses(app) and not misses(app) and not app.entries()


@pytest.mark.parametrize("opened", ["folder", "entry"])
@pytest.mark.parametrize("way", ["group", "world", "owner"])
def test_per_user_cache_that_others_can_write_is_not_read(app, opened, way):
    block_folder(app)
    misses(app)
    path = app.user_cache if opened == "folder" else next(app.user_cache.iterdir())
    if way != "owner":
        path.chmod(0o770 if way == "group" else 0o707)
    elif os.geteuid() == 0:
        os.chown(path, 12345, -1)
    else:
        pytest.skip("only root can give a file away")
    assert misses(app)


def test_nowhere_to_write(app):
    block_folder(app)
    app.user_cache.parent.touch()
    assert app.run("app.py") == GOOD


LIMIT_FILES = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def primed(app):
    """Plain `.pyc` files are in place, so the next file to be written is ours."""
    app.run("app.py")
    for entry in app.entries():
        entry.unlink()
    return app


def test_full_disk_leaves_nothing_behind(primed):
    assert primed.run("-c", f"import probe; {LIMIT_FILES}; import lib; print(lib.positive([1]))") == (0, "True\n", "")
    assert [entry.name.partition(".")[0] for entry in primed.entries()] == ["probe"]
    assert not list(primed.user_cache.iterdir())


def test_killed_while_writing(primed):
    fatal = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
    assert primed.run("-c", f"import probe; {fatal}; {LIMIT_FILES}; import lib")[0] == -signal.SIGXFSZ
    assert [entry.stat().st_size for entry in primed.entries() if entry.name.startswith("lib.")] == [100]
    assert misses(primed) and not misses(primed)


def test_concurrent_first_runs(app):
    command = [sys.executable, "-m", "cellopt", "run", "app.py"]
    runs = [subprocess.Popen(command, cwd=app.folder, env=app.env, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert {run.communicate()[0] for run in runs} == {GOOD[1]}
    assert len(app.entries()) == 3 and not misses(app)


def test_fill_cache_ahead_of_time(app):
    app.write("broken.py", "def f(:")
    source = """if 1:
        from cellopt.hook.miss import fill_cache
        from cellopt.options import Options
        print(type(fill_cache("lib.py", Options())).__name__, fill_cache("broken.py", Options()))"""
    assert app.python("-B", "-c", source) == (0, "dict None\n", "")
    assert not misses(app)


def test_compile_time_warnings_appear_as_under_python(app):
    app.write("lib.py", "def positive(values): return all(value for value in values) is 1")
    first = app.run("-c", "import lib")
    assert first[2].count("SyntaxWarning") == 1
    assert app.run("-c", "import lib") == app.run("--disable=fuse", "-c", "import lib") == (0, "", "")
    shutil.rmtree(app.folder / "__pycache__")
    assert app.run("-c", "import lib", PYTHONWARNINGS="error") == app.python("-c", "import lib", PYTHONWARNINGS="error")
    assert app.python("-c", "import lib") == first


@pytest.mark.parametrize(("flags", "said"), [([], "later runs"), (["-B"], "`cellopt build`")])
def test_slow_first_run_tells_a_terminal_once(app, flags, said):
    args = [*flags, "-m", "cellopt", "run", "-c", "import cellopt.hook.miss as miss; miss.PATIENCE = 0; import app"]
    terminal, device = os.openpty()
    subprocess.run([sys.executable, *args], cwd=app.folder, env=app.env, stdout=subprocess.DEVNULL, stderr=device)
    [line] = os.read(terminal, 1000).decode().splitlines()
    os.close(terminal)
    os.close(device)
    assert said in line
    shutil.rmtree(app.folder / "__pycache__", ignore_errors=True)
    assert app.python(*args)[2] == ""


@pytest.mark.parametrize("prefix", [None, "/some*where"])
@pytest.mark.parametrize("path", ["/a/b.py", "/a*/__init__.py", "/b.py", "a/b.py", "/a/b.c.py", "/a/b.pyw", "/a/b"])
def test_pyc_path_is_pythons_own(path, prefix, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", prefix)
    assert pyc_path(path) == pyc_path(path) == cache_from_source(path)


def test_nothing_is_left_in_an_installed_package(project):
    """pip removes only the files that it knows, and a folder that stays behind can be imported."""
    site = project.environment("dep")
    args = "--include", "dep", "-c", "import dep.part, sys; print(dep.part.ON, 'cellopt.hook.miss' in sys.modules)"
    assert project.run(*args) == prints("True True")
    assert not list(site.glob("dep/**/*cellopt*")) and len(list(site.glob("cellopt.cache/dep/*"))) == 2
    moved = shutil.copytree(site.parents[2], project.folder / "image", symlinks=True)
    project.executable = moved / "bin" / "python"
    assert project.run(*args) == prints("True False")


@pytest.mark.parametrize("way_in", ["script", "decorator"])
@pytest.mark.parametrize("opened", ["folder", "entry"])
@pytest.mark.parametrize("way", ["group", "world", "owner", "owner of the source"])
def test_entry_that_python_has_no_cache_for_is_read_only_if_nobody_else_could_write_it(project, way_in, opened, way):
    if os.geteuid() != 0 and way != "world":
        pytest.skip("only root can give a file away, and has no private group")
    decorator = "import cellopt\n@cellopt.optimize\n" if way_in == "decorator" else ""
    script = project.write("tool.py", f"{decorator}{FUNCTION}import sys; print('cellopt.hook.miss' in sys.modules)")
    start = project.python if decorator else project.run
    assert [start("tool.py") for _ in range(2)] == [prints("True"), prints("False")]
    [entry] = project.entries()
    path = entry.parent if opened == "folder" else entry
    if way in ("group", "world"):
        path.chmod(0o775 if way == "group" else 0o757)
    else:
        os.chown(path, 12345, -1)
        os.chown(script, 12345 if way == "owner of the source" else 0, -1)
    assert start("tool.py") == prints(str(way != "owner of the source"))
    assert start("tool.py") == prints("False")  # it has been replaced, or stored in the per-user folder
