"""Which modules are optimized, and how the hook gets on with the rest of the import system."""

import fnmatch
import py_compile
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellopt
from cellopt.hook.patterns import matches

OPTIMIZED = (0, "True app.py lib.py\n", "")
PLAIN = (0, "True\n", "")


def test_install_twice_then_uninstall(app):
    app.write("later.py", "def f(): pass")
    source = """if 1:
        import sys, cellopt
        before = sys.meta_path[:]
        cellopt.install(); cellopt.install()
        assert len(sys.meta_path) == len(before) + 1
        import lib
        cellopt.uninstall(); cellopt.uninstall()
        assert sys.meta_path == before
        import later, app"""
    assert app.python("-c", source) == (0, "True lib.py\n", "")


@pytest.mark.parametrize(
    ("arguments", "optimized"),
    [
        ("", "__init__.py inner.py pkg2.py"),
        ("include=['pkg']", "__init__.py inner.py"),
        ("include='pkg2'", "pkg2.py"),
        ("include=['pkg*'], exclude=['*.inner']", "__init__.py pkg2.py"),
        ("exclude=['*/pkg/*']", "pkg2.py"),
        ("include=['colorsys']", ""),
        ("include=['colorsys'], stdlib=True", "colorsys.py"),
    ],
)
def test_selection(app, arguments, optimized):
    for name in "pkg/__init__.py", "pkg/inner.py", "pkg2.py":
        app.write(name, "def f(): pass")
    imports = "import pkg.inner, pkg2, colorsys, probe; print(*probe.optimized())"
    assert app.python("-B", "-c", f"import cellopt; cellopt.install({arguments}); {imports}")[1:] == (
        optimized + "\n",
        "",
    )


@given(st.text("ab.*?[]!", max_size=8) | st.sampled_from(["[a-c]*", "[!a-b]", "[a-]"]), st.text("abc.-[]!", max_size=5))
def test_globs_are_those_of_fnmatch(pattern, text):
    assert matches(pattern, text) == fnmatch.fnmatchcase(text, pattern)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="unknown pass 'nope'"):
        cellopt.install(disable=["nope"])
    with pytest.raises(TypeError, match="include takes names"):
        cellopt.install(include=[sys])


def test_environment_variable(app):
    assert app.python("app.py", CELLOPT="1") == (0, "True lib.py\n", "")
    assert app.python("app.py", CELLOPT="1", CELLOPT_OPTIONS="--stdlib --include nothing") == PLAIN
    status, stdout, stderr = app.python("app.py", CELLOPT="1", CELLOPT_OPTIONS="--nope")
    assert (status, stdout) == PLAIN[:2] and "CELLOPT_OPTIONS: unknown option --nope" in stderr


@pytest.mark.parametrize("env", [{}, {"CELLOPT": "0"}])
def test_startup_file_imports_nothing_when_off(app, env):
    assert app.python("-c", "import sys; print('cellopt' in sys.modules)", **env)[1] == "False\n"


def test_other_interpreter_gets_one_warning_and_plain_code(app):
    source = "import sys; sys.implementation.name = 'pypy'; import cellopt; cellopt.install(); cellopt.install()"
    status, stdout, stderr = app.python("-c", source + "; import app")
    assert (status, stdout) == PLAIN[:2]
    assert stderr.count("cellopt: needs CPython 3.11 to 3.15") == 1


MONITORING = pytest.mark.skipif(sys.version_info < (3, 12), reason="no sys.monitoring")


@pytest.mark.parametrize(
    ("observer", "expected"),
    [
        ("sys.settrace(lambda *event: None)", PLAIN),
        pytest.param("sys.monitoring.use_tool_id(sys.monitoring.DEBUGGER_ID, 'x')", PLAIN, marks=MONITORING),
        pytest.param("sys.monitoring.use_tool_id(sys.monitoring.COVERAGE_ID, 'x')", PLAIN, marks=MONITORING),
        pytest.param("sys.monitoring.use_tool_id(sys.monitoring.PROFILER_ID, 'x')", OPTIMIZED, marks=MONITORING),
    ],
)
def test_debuggers_and_coverage_get_plain_code_even_from_a_warm_cache(app, observer, expected):
    assert app.run("-c", "import app") == OPTIMIZED
    assert app.run("-c", f"import sys; {observer}; import app") == expected


def test_zips_extensions_namespaces_and_sourceless_modules_keep_their_loaders(project):
    with zipfile.ZipFile(project.folder / "lib.zip", "w") as archive:
        archive.writestr("zipped.py", "def f(): pass")
    project.write("space/part.py", "")
    py_compile.compile(project.folder / "space/part.py", project.folder / "compiled.pyc")
    source = """if 1:
        import sys
        sys.path.append("lib.zip")
        import zipped, space.part, compiled, _csv
        print([type(module.__loader__) for module in (zipped, space, compiled, _csv)])"""
    plain = project.python("-c", source)
    assert plain[0] == 0 and project.run("--stdlib", "--include=_csv", "--include=[zsc]*[de]", "-c", source) == plain


def test_resources_and_source(project):
    project.write("pkg/__init__.py", "def f(): pass\n")
    project.write("pkg/data.txt", "data")
    source = """if 1:
        import importlib.resources, inspect, pkgutil, pkg
        print(importlib.resources.files(pkg).joinpath("data.txt").read_text(), pkgutil.get_data("pkg", "data.txt"))
        print(inspect.getsource(pkg.f), pkg.__loader__.get_source("pkg"), pkg.__path__, dir(pkg))"""
    plain = project.python("-c", source)
    assert plain[0] == 0 and project.run("-c", source) == plain


def test_reload(app):
    source = """if 1:
        import importlib, lib, probe
        open("lib.py", "w").write("def positive(values): return 'new'")
        print(importlib.reload(lib).positive([]), type(lib.__loader__).__module__)"""
    assert app.run("-c", source) == (0, "new cellopt.hook.loader\n", "")


@pytest.mark.parametrize("position", ["0", "len(sys.meta_path)"])
def test_editable_install_through_a_finder(app, position):
    app.write("elsewhere/real.py", "def f(): pass")
    source = f"""if 1:
        import importlib.util, sys, cellopt
        class Editable:
            def find_spec(name, path=None, target=None):
                return importlib.util.spec_from_file_location(name, "elsewhere/real.py") if name == "mine" else None
        sys.meta_path.insert({position}, Editable)
        cellopt.install()
        import mine, probe
        print(*probe.optimized())"""
    assert app.python("-c", source) == (0, "real.py\n", "")


def test_another_delegating_finder(app):
    source = """if 1:
        import sys, cellopt
        class Delegating:
            def find_spec(name, path=None, target=None):
                specs = (other.find_spec(name, path, target) for other in sys.meta_path if other is not Delegating)
                return next(filter(None, specs), None)
        sys.meta_path.insert(0, Delegating)
        cellopt.install()
        import app"""
    assert app.python("-c", source) == OPTIMIZED


def test_error_of_another_finder_has_none_of_our_frames(project):
    # It fails for one name only, since printing a traceback imports modules too.
    finder = "class Bad:\n    def find_spec(name, *rest): return 1 / 0 if name == 'missing' else None"
    source = f"import sys\n{finder}\nsys.meta_path.append(Bad)\nimport missing"
    assert project.run("-c", source) == project.python("-c", source)


def test_patched_compile_step_is_honoured(app):
    source = """if 1:
        from importlib.machinery import SourceFileLoader
        SourceFileLoader.source_to_code = lambda *args: compile("print('patched')", "x", "exec")
        import lib"""
    assert app.run("-c", source) == (0, "patched\n", "")


@pytest.mark.parametrize("order", [1, -1])
def test_typeguard_keeps_its_modules(app, order):
    app.write("typed.py", "def f(x: int): pass")
    installs = ["cellopt.install(include=['typed', 'lib'])", "typeguard.install_import_hook('typed')"][::order]
    status, stdout, stderr = app.python(
        "-c", f"import cellopt, typeguard; {'; '.join(installs)}; import typed, app; typed.f('')"
    )
    assert (status, stdout) == (1, "True lib.py\n") and "TypeCheckError" in stderr


@pytest.mark.parametrize("first", ["cellopt", "pytest"])
def test_pytest_keeps_its_modules(app, first):
    app.write("test_it.py", "import lib, probe\ndef test(): assert probe.optimized() == []")
    args = "-m", "pytest", "-vv", "-pno:cacheprovider"
    app.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if first == "cellopt":
        stdout = app.run("--include=lib", "--include=test_it", *args)[1]
    else:
        app.write("conftest.py", "import cellopt; cellopt.install(include=['lib', 'test_it'])")
        stdout = app.python(*args)[1]
    assert "assert ['lib.py'] == []" in stdout
