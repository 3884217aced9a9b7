"""What is chosen: by default, by flags, by `pyproject.toml` and by calls of `install()`."""

import os
import shutil
import sys

import pytest

from cellopt.hook import targets
from tests.conftest import MODULE, prints

AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
SHOW = "import own; print(own.ON)"


def test_installed_packages_are_optimized_when_named(own):
    own.environment("dep", "other")
    own.write("app.py", "import own, dep.part, other\nprint(own.ON, dep.part.ON, other.ON)")
    assert own.run("app.py") == prints("True False False")
    assert own.run("--packages", "dep", "app.py") == prints("True True False")
    assert own.run("--packages", "*", "app.py") == prints("True True True")
    assert own.run("--include", "dep", "app.py") == prints("False True False")
    assert own.run("--include", "dep", "--packages", "o*", "app.py") == prints("False True True")
    assert own.run("app.py") == prints("True False False")  # whatever is cached by now
    own.write("pyproject.toml", '[tool.cellopt]\npackages = ["other"]\n')
    assert own.run("app.py") == own.python("app.py", CELLOPT="1") == prints("True False True")
    assert own.run("--packages", "dep", "app.py") == prints("True True False")


def test_package_that_is_run_is_optimized(own):
    site = own.environment("dep", "other")
    own.write(site / "dep/cli.py", "import dep.part, other\ndef main(): print(dep.part.ON, other.ON)")
    own.write(site / "dep/__main__.py", "from dep.cli import main\nmain()")
    script = own.write(own.executable.with_name("tool"), f"#!{own.executable}\nfrom dep.cli import main\nmain()\n")
    assert own.run("-m", "dep") == own.run("tool") == own.run(script) == prints("True False")
    assert not list(script.parent.glob("__pycache__"))
    own.write("tool/notes.txt", "a folder that Python cannot run")
    assert own.run("tool") == prints("True False")
    own.write("tool/__main__.py", "print('the folder')")
    assert own.run("tool") == prints("the folder")


def test_program_of_the_environment_that_is_not_python(own):
    own.environment()
    own.write(own.executable.with_name("native"), b"\x7fELF\0")
    status, _, stderr = own.run("native")
    assert status == 2 and "native is not a Python script" in stderr


def test_library_adds_to_the_applications_settings(own):
    site = own.environment("dep")
    own.write(site / "dep/__init__.py", "import cellopt\ncellopt.install(include=['dep'])\n")
    own.write("app.py", "import dep.part, own\nprint(dep.part.ON, own.ON)")
    assert own.run("app.py") == prints("True True")
    assert own.python("app.py") == prints("True False")
    assert own.run("--exclude", "dep", "app.py") == prints("False True")
    assert own.python("app.py", CELLOPT="0") == prints("False False")


def test_library_chooses_only_itself_and_what_it_names(own):
    site = own.environment("dep", "named", "other")
    own.write(site / "dep/__init__.py", "import cellopt\ncellopt.install(packages=['named'])\n")
    own.write("pyproject.toml", "[tool.cellopt]\npackages = ['other']\nexclude = ['dep']\n")
    source = "import dep.part, named, other, own; print(dep.part.ON, named.ON, other.ON, own.ON)"
    assert own.python("-c", source) == prints("True True False False")


def test_latest_call_that_chooses_a_module_gives_its_options(project):
    for name in "abc":
        project.write(f"{name}.py", MODULE)
    source = """if 1:
        import cellopt
        cellopt.install(exclude=["c"])
        cellopt.install(include=["b", "c"], disable=["fuse"])
        cellopt.install(include=["c"])
        import a, b, c
        print(a.ON, b.ON, c.ON)"""
    assert project.python("-c", source) == prints("True False False")


WAYS_IN = {
    "run": (("-m", "cellopt", "run", "-c", SHOW), {}),
    "variable": (("-c", SHOW), {"CELLOPT": "1"}),
    "install": (("-c", f"import cellopt; cellopt.install(); {SHOW}"), {}),
    "decorator": (("-c", "import cellopt, own; c = own.f.__code__; print(cellopt.optimize(own.f).__code__ != c)"), {}),
}


@pytest.mark.parametrize(("args", "env"), WAYS_IN.values(), ids=WAYS_IN)
def test_every_way_in_reads_the_table_and_can_be_switched_off(own, args, env):
    assert own.python(*args, **env) == prints("True")
    assert own.python(*args, CELLOPT="0") == own.python(*args, CELLOPT="False") == prints("False")
    for table in "disable = ['fuse']", "exclude = ['own']":
        own.write("pyproject.toml", f"[tool.cellopt]\n{table}\n")
        assert own.python(*args, **env) == prints("False")


def test_search_starts_at_the_script_and_children_inherit_it(own):
    own.write("pyproject.toml", "[tool.cellopt]\ndisable = []\n")
    own.write("other/pyproject.toml", "[tool.cellopt]\ndisable = ['fuse']\n")
    own.write("other/sub/pyproject.toml", "[project]\ndependencies = ['cellopt']\n")
    child = f"import cellopt; cellopt.install(); {SHOW}"
    own.write("other/sub/app.py", f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {child!r}])")
    assert own.python("other/sub/app.py") == prints("True")
    assert own.run("other/sub/app.py") == own.python("other/sub/app.py", CELLOPT="1") == prints("False")


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ("[tool.cellopt]\npakages = []", "unknown key 'pakages'"),
        ("[tool.cellopt]\npackages = 'dep'", "packages in [tool.cellopt] must be a list of strings"),
        ("[tool.cellopt]\nrewrite-signatures = 1", "must be true or false"),
        ("[tool.cellopt]\ndisable = ['fusion']", "unknown pass 'fusion'"),
        ("[tool]\ncellopt = 1", "must be a table"),
        ("[tool.cellopt]\npackages = [", "pyproject.toml"),
    ],
)
def test_mistake_in_the_table_stops_a_command_and_only_warns_a_program(own, table, named):
    own.write("pyproject.toml", table)
    for command in ("run", "own.py"), ("build",):
        status, stdout, stderr = own.python("-m", "cellopt", *command)
        assert (status, stdout, stderr.count("\n")) == (2, "", 1) and named in stderr
    for way in "variable", "install":
        status, stdout, stderr = own.python(*WAYS_IN[way][0], **WAYS_IN[way][1])
        assert (status, stdout) == (0, "False\n") and named in stderr and "code stays plain" in stderr


@pytest.mark.parametrize("way", ["world", pytest.param("owner", marks=AS_ROOT)])
def test_table_that_others_can_write_is_ignored(own, way):
    table = own.write("pyproject.toml", "[tool.cellopt]\ndisable = ['fuse']\n")
    table.chmod(0o666) if way == "world" else os.chown(table, 12345, -1)
    assert own.run("-c", SHOW) == prints("True")
    assert f"ignored {table}" in own.run("--verbose", "-c", SHOW)[2]


def test_table_is_read_beside_the_applications_tomllib_and_then_cached(own):
    own.write("pyproject.toml", "[tool.cellopt]\nexclude = ['own']\n")
    own.write("tomllib.py", "NAME = 'mine'")
    own.write(
        "app.py", "import own, sys, tomllib; print(own.ON, tomllib.NAME, 'cellopt.hook.borrowing' in sys.modules)"
    )
    assert [own.run("app.py") for _ in range(2)] == [prints("False mine True"), prints("False mine False")]


def test_verbose(own):
    own.environment("dep")
    args = "--packages", "dpe", "-c", "import own, dep.part"
    first = own.run("--verbose", *args)[2].splitlines()
    assert "cellopt: optimized: own: 1 rewrite" in first
    assert "cellopt: stayed plain: dep: installed packages are optimized only with --packages" in first
    assert "cellopt: --packages dpe matched nothing" in first
    assert "cellopt: from the cache: own: 1 rewrite" in own.run(*args, CELLOPT_VERBOSE="yes")[2].splitlines()


@pytest.mark.parametrize("command", ["run", "build"])
def test_copy_outside_the_active_environment_says_so(own, command, tmp_path):
    args = "-m", "cellopt", command, "own.py"
    status, _, stderr = own.python(*args, VIRTUAL_ENV=str(tmp_path / "active"))
    assert status == 0 and "outside the active virtual environment" in stderr
    assert own.python(*args, VIRTUAL_ENV=sys.prefix)[2] == ""


@pytest.mark.parametrize("launcher", [(), ("-m", "cellopt", "run")], ids=["variable", "run"])
def test_pdb_gets_plain_code_even_after_it_has_stopped_tracing(own, launcher):
    own.write("app.py", SHOW)
    assert own.run("app.py") == prints("True")
    env = {} if launcher else {"CELLOPT": "1"}
    assert "False" in own.python(*launcher, "-m", "pdb", "app.py", stdin="continue\nquit\n", **env)[1]


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("app.py -m x", ["app.py"]),
        ("-W ignore -Xdev -Bmpdb app.py", ["-m", "pdb"]),
        ("--check-hash-based-pycs never -u -m pdb", ["-m", "pdb"]),
        ("-Wignore::m -- app.py", ["app.py"]),
        ("-ic pass", ["-c", "pass"]),
        ("-i - app.py", []),
    ],
)
def test_pythons_own_command_line(monkeypatch, words, target):
    monkeypatch.setattr(sys, "orig_argv", ["python", *words.split()])
    assert targets.of_this_process() == target


def test_call_through_the_standard_library_or_sitecustomize_is_the_users(own):
    site = own.environment()
    source = "import cellopt, threading; t = threading.Thread(target=cellopt.install); t.start(); t.join()"
    assert own.python("-c", f"{source}; {SHOW}") == prints("True")
    own.write(site / "sitecustomize.py", "import cellopt; cellopt.install()")
    assert own.python("-c", SHOW) == prints("True")


def test_build_caches_the_table_too(own):
    own.write("pyproject.toml", "[tool.cellopt]\nexclude = ['other']\n")
    own.env["PYTHONDONTWRITEBYTECODE"] = "1"
    assert own.python("-m", "cellopt", "build")[0] == 0
    source = "import own, sys; print(own.ON, 'cellopt.hook.borrowing' in sys.modules)"
    assert own.run("-c", source) == prints("True False")


@AS_ROOT
def test_table_that_its_owners_private_group_can_write_is_read(own):
    script = own.write("app.py", SHOW)
    table = own.write("pyproject.toml", "[tool.cellopt]\ndisable = ['fuse']\n")
    table.chmod(0o664)
    shutil.chown(script, "daemon")
    for group, is_optimized in ("daemon", "False"), ("root", "True"):
        shutil.chown(table, "daemon", group)
        assert own.run("app.py") == prints(is_optimized)
