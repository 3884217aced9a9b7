import os
import shutil
import venv
from pathlib import Path

import bytecode
import pytest
import rich

import cellopt as package
from cellopt.cli import batch
from tests.cli.conftest import LIBRARY

MISSED = "import sys, lib, shop.cart; print('cellopt.hook.miss' in sys.modules)"


def test_build_leaves_nothing_for_a_run_to_do(project, cellopt):
    project.write("shop/__init__.py", "")
    project.write("shop/cart.py", "raise_later = 1\n" + LIBRARY)
    built = cellopt("build", "lib.py", "shop", PYTHONDONTWRITEBYTECODE="1")
    assert built == (0, "Cached 3 files: 2 rewrites in 2 modules (fuse 2).\n", "")
    assert project.run("-c", MISSED)[1] == "False\n"
    assert project.run("--disable", "entry", "-c", MISSED)[1] == "True\n"


def test_build_without_a_path_takes_what_the_settings_choose(project, cellopt, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "installed.py").write_text(LIBRARY)
    (site / "template.py").write_text("{% not python %}")
    for module in package, bytecode, rich:  # links are not followed, which keeps the environment small
        (site / module.__name__).symlink_to(Path(module.__file__).parent)
    launch = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    build = "-c", launch, tmp_path / "env/bin/python", "-m", "cellopt", "build"
    assert project.python(*build) == (0, "Cached 1 file: 1 rewrite in 1 module (fuse 1).\n", "")
    assert len(project.entries()) == 1 and not list(site.rglob("*.cellopt-*"))
    status, stdout, stderr = project.python(*build, "--packages", "*")
    assert (status, stderr) == (0, "")
    assert stdout.splitlines() == [
        "Cached 2 files: 2 rewrites in 2 modules (fuse 2).",
        "Skipped 1 file that cannot be compiled.",
    ]
    assert list(site.glob("cellopt.cache/installed.*cellopt*"))


def test_build_says_when_it_cannot_write(project, cellopt):
    project.write("__pycache__", "a file in the way")
    status, _, stderr = cellopt("build", "lib.py")
    assert status == 2 and "lib.py: cannot be cached" in stderr


def test_clean_removes_ours_and_nothing_else(project, cellopt):
    project.write("gone.py", LIBRARY)
    project.write("lib.extra.py", LIBRARY)
    project.run("-c", "import lib, gone")
    cellopt("build", "--disable", "fuse", "lib.py", "lib.extra.py")
    (project.folder / "gone.py").unlink()
    decoys = [
        project.write(name, "") for name in ("__pycache__/notes.cellopt-1.txt", "a.cpython-313.cellopt-0123abcd.pyc")
    ]
    others = {path for path in project.folder.rglob("*") if "cellopt" not in path.name} | set(decoys)
    assert cellopt("clean", "lib")[1] == "Removed 2 cache files.\n"
    assert cellopt("clean", ".") == (0, "Removed 2 cache files.\n", "")
    assert set(project.folder.rglob("*")) == others


@pytest.mark.parametrize("elsewhere", ["per-user", "prefix"])
def test_clean_finds_entries_kept_elsewhere(project, cellopt, tmp_path, elsewhere):
    project.write("__pycache__", "a file in the way")
    if elsewhere == "prefix":
        project.env["PYTHONPYCACHEPREFIX"] = os.fspath(tmp_path / "prefix")
    project.run("-c", "import lib")
    assert len(list(tmp_path.rglob("*.cellopt-*"))) == 1
    assert cellopt("clean", ".")[1] == "Removed 1 cache file.\n"
    assert not list(tmp_path.rglob("*.cellopt-*"))


def test_what_is_named_is_built_and_build_says_if_a_run_would_not_use_it(project, cellopt):
    project.environment("dep")
    status, stdout, stderr = cellopt("build", "dep")
    assert status == 0 and stdout.startswith("Cached 2 files") and "would not use 2 files" in stderr
    assert "--packages" in stderr and cellopt("build", "--packages", "dep", "dep") == (0, stdout, "")
    assert "--exclude" in cellopt("build", "--exclude", "lib", "lib.py")[2]
    project.write("other.py", LIBRARY)
    assert cellopt("build", "--exclude", "lib", ".") == (0, "Cached 1 file: 1 rewrite in 1 module (fuse 1).\n", "")


def test_clean_repairs_an_environment(project, cellopt):
    site = project.environment("dep", "gone")
    project.write(site / "old/sub/__pycache__/part.cpython-313.cellopt-0123abcd.pyc", "")
    project.run("--packages", "*", "-c", "import dep, gone.part")
    shutil.rmtree(site / "gone")
    assert cellopt("clean", "dep")[1] == "Removed 1 cache file.\n"
    assert cellopt("clean", site) == (0, "Removed 3 cache files.\n", "")
    assert sorted(path.name for path in site.iterdir()) == ["dep", "outer.pth"]


def test_workers_follow_the_work_and_the_quota(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(batch, "CGROUP", tmp_path)
    small, big = tmp_path / "small.py", tmp_path / "big.py"
    small.write_text("pass")
    big.write_text("#" * batch.BYTES_FOR_A_WORKER)
    assert [batch.count_workers(files) for files in ([small] * 100, [big] * 5, [big] * 100)] == [1, 5, 64]
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    assert batch.count_workers([big] * 100) == 2


def test_spawned_workers_do_not_import_the_projects_modules(project, cellopt):
    project.write("signal.py", "raise SystemExit('imported')")
    source = """if 1:
        import sys, cellopt.cli
        cellopt.cli.stand_apart()
        from cellopt.cli import batch, main
        batch.START_METHOD, batch.count_workers = "spawn", lambda files: 2
        sys.exit(main.main(["build", "."]))"""
    assert project.python("-c", source) == (0, "Cached 2 files: 1 rewrite in 1 module (fuse 1).\n", "")
