import pytest

from tests.integrations.test_decorator import PROBE


@pytest.fixture
def run_pytest(project):
    project.write("probe.py", PROBE)
    project.write("lib.py", "def check(values):\n    return all(value > 0 for value in values)\n")
    project.write("conftest.py", "import lib")
    project.write(
        "test_lib.py",
        """
        import lib, probe

        def test_fails():
            assert lib.check([probe.Probe()]) == [1, 2]
        """,
    )

    def run(*args, launcher=(), **env):
        plugins = "-p", "cellopt", "-p", "xdist"  # by their entry points; the rest of the environment's stay out
        command = *launcher, "-m", "pytest", "-Werror", *plugins, *args
        status, stdout, stderr = project.python(*command, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **env)
        return status, stdout + stderr

    return run


@pytest.mark.parametrize("workers", ["0", "2"])
def test_optimizes_the_project_and_keeps_assertion_rewriting(run_pytest, workers):
    status, output = run_pytest("--cellopt", "--cellopt-include", "lib", "-n", workers)
    assert status == 1 and "\nfused" in output and "assert True == [1, 2]" in output
    assert "\ncellopt: 1 rewrite in 1 module (fuse 1)\n" in output


def test_tells_the_project_from_its_dependencies(project, run_pytest):
    project.write("env/site-packages/dependency.py", "def f(xs):\n    return any(x for x in xs)\n")
    project.write("conftest.py", "import sys; sys.path.append('env/site-packages'); import dependency")
    _, output = run_pytest("--cellopt", "--cellopt-include=lib", "--cellopt-include=dependency")
    assert "cellopt: 2 rewrites in 2 modules (fuse 2); 1 of them in this project\n" in output


def test_does_nothing_without_the_flag(project, run_pytest):
    status, output = run_pytest()
    assert status == 1 and "\nplain" in output and "cellopt: " not in output and not project.entries()


def test_options(run_pytest):
    assert "cellopt: nothing was rewritten" in run_pytest("--cellopt", "--cellopt-exclude=*")[1]
    status, output = run_pytest("--cellopt", "--cellopt-disable=fusion")
    assert status == 4 and "unknown pass 'fusion'" in output and "Traceback" not in output


def test_says_that_coverage_switched_it_off(run_pytest):
    _, output = run_pytest("--cellopt", launcher=("-m", "coverage", "run"))
    assert "\nplain" in output and "cellopt: coverage or a debugger switched rewriting off" in output


def test_hook_that_came_first_causes_no_warning(run_pytest):
    status, output = run_pytest("--cellopt", CELLOPT="1", CELLOPT_OPTIONS="--include lib")
    assert status == 1 and "\nfused" in output and "Warning" not in output


@pytest.mark.parametrize("flag", ["--pdb", "--trace"])
@pytest.mark.parametrize(("args", "env"), [(["--cellopt"], {}), ([], {"CELLOPT": "1"})], ids=["flag", "variable"])
def test_debugger_gets_plain_code(project, run_pytest, flag, args, env):
    project.write("test_lib.py", "import lib, probe\nlib.check([probe.Probe()])")
    assert "fused" in run_pytest("-s", *args, **env)[1]
    assert "plain" in run_pytest("-s", flag, *args, **env)[1]


def test_table_and_switch(project, run_pytest):
    assert "cellopt: CELLOPT=off switched it off" in run_pytest("--cellopt", CELLOPT="off")[1]
    project.write("pyproject.toml", "[tool.cellopt]\nexclude = ['lib']")
    assert "\nplain" in run_pytest("--cellopt")[1]


def test_plugin_loads_with_what_pytest_6_exports(project):
    source = "import pytest; del pytest.Parser, pytest.Config, pytest.MonkeyPatch, pytest.Session"
    assert project.python("-c", f"{source}; import cellopt.integrations.pytest_plugin") == (0, "", "")
