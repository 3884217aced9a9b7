"""`cellopt run` against plain `python`."""

import py_compile
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PROBE = """\
import atexit, pickle, sys, __main__
class Point: pass
def positive(values): return all(value > 0 for value in values)
print(sys.argv, sys.path, __name__, globals().get("__file__"), __package__, __spec__ and __spec__.name, __doc__)
print(list(globals()), type(__builtins__), vars(__main__) is globals(), repr(sys.stdin.read()))
print(type(pickle.loads(pickle.dumps(Point()))), positive([1]), positive.__code__.co_filename)
atexit.register(lambda: print("__file__" in globals(), sys.excepthook is sys.__excepthook__))
"""
TARGETS = {
    "script": ["sub/main.py"],
    "unnormalized": ["./sub/../sub/main.py"],
    "symlink": ["link.py"],
    "folder": ["sub"],
    "zip": ["app.zip"],
    "module": ["-m", "sub.main"],
    "joined": ["-msub.main"],
    "package": ["-m", "sub"],
    "command": ["-c"],
}


def target(project, kind, source):
    project.write("sub/__main__.py", source)
    (project.folder / "link.py").symlink_to(project.write("sub/main.py", source))
    with zipfile.ZipFile(project.folder / "app.zip", "w") as archive:
        archive.writestr("__main__.py", source)
    return TARGETS[kind] + [source] * (kind == "command")


@pytest.mark.parametrize("kind", TARGETS)
def test_program_sees_what_it_would_under_python(project, kind):
    args = [*target(project, kind, PROBE), "--stdlib", "-m", "a b"]
    plain = project.python(*args, stdin="input")
    assert plain[0] == 0, plain[2]
    assert project.run(*args, stdin="input") == plain


@pytest.mark.parametrize("kind", ["script", "folder", "module"])
def test_safe_path(project, kind):
    args = target(project, kind, PROBE)
    assert project.run(*args, PYTHONSAFEPATH="1") == project.python(*args, PYTHONSAFEPATH="1")


@pytest.mark.parametrize("kind", ["script", "folder", "zip", "module", "command"])
@pytest.mark.parametrize("source", ["def f():\n    return 1 / 0\nf()\n", "def f(:\n"], ids=["raises", "syntax"])
def test_traceback_has_none_of_our_frames(project, kind, source):
    args = target(project, kind, source)
    plain = project.python(*args)
    assert plain[0] == 1
    assert project.run(*args) == plain


@pytest.mark.parametrize("kind", ["script", "folder", "zip", "module", "command"])
def test_main_is_optimized(project, kind):
    source = "def f(): pass\nimport cellopt.hook.loader as it\nprint(f.__code__.co_filename in it.rewritten)"
    assert project.run(*target(project, kind, source)) == (0, "True\n", "")


ENDINGS = {
    "status": "raise SystemExit(7)",
    "message": "raise SystemExit('no')",
    "interrupt": "import os, signal, time\nos.kill(os.getpid(), signal.SIGINT) or time.sleep(60)",
    "own hook": "import sys, traceback\nsys.excepthook = lambda *e: print(traceback.format_tb(e[2]))\n1 / 0",
    "failing hook": "import sys\nsys.excepthook = lambda *e: [][0]\n1 / 0",
    "frozen error": "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass E(Exception): pass\nraise E",
    "last traceback": "import atexit, sys\natexit.register(lambda: print(sys.last_traceback.tb_lineno))\n1 / 0",
    "syntax error in import": "import broken",
    "error in import": "import raising",
    "missing import": "import missing",
    "warning on every run": "def f(x): return x is 1",
    "order of a set": "def f():\n    for n in {8, 0, 16, 24}: print(n)\n    for n in {8.0, 0.0, 16, 24}: print(n)\nf()",
}


@pytest.mark.parametrize("source", ENDINGS.values(), ids=ENDINGS)
def test_ends_as_under_python(project, source):
    project.write("broken.py", "def f(:\n")
    project.write("raising.py", "def f(): 1 / 0\nf()\n")
    project.write("app.py", source)
    assert project.run("app.py") == project.run("app.py") == project.python("app.py")


@pytest.mark.parametrize("name", ["app.py", "importer.py"])
@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbfdef f(v):\r\n\treturn all(x for x in v), '\xc3\xa9'\r\nprint(ascii(f([1])))",
        b"# coding: latin-1\ndef f(v):\n\x0c    return '\xe9', all(x for x in v)\nprint(ascii(f([1])))\n",
    ],
    ids=["bom crlf tabs", "coding line"],
)
def test_encodings(project, source, name):
    project.write("app.py", source)
    project.write("importer.py", "import app")
    assert project.run(name) == project.python(name)
    assert project.entries()


@pytest.mark.parametrize("source", [b"x = '\xe9'", b"# \xe9\nprint(1)", b"x = 1\0\n"])
def test_script_that_is_not_text(project, source):
    project.write("app.py", source)
    assert project.run("app.py") == project.python("app.py")


def test_compiled_script(project):
    py_compile.compile(project.write("app.py", PROBE), project.folder / "app.pyc")
    assert project.run("app.pyc") == project.python("app.pyc")


def test_interactive_prompt_gets_the_programs_namespace(project):
    project.write("app.py", "x = 42")
    args = "-i", "-m", "cellopt", "run", "app.py"
    assert project.python(*args, stdin="x\n") == project.python("-i", "app.py", stdin="x\n")


def test_program_owns_a_name_that_only_the_launcher_imported(project):
    project.write("sub/runpy_user.py", "import keyword\nprint(keyword.__file__)")
    project.write("sub/keyword.py", "")
    if project.python("-c", "import sys; print('keyword' in sys.modules)")[1] == "True\n":
        pytest.skip("a startup file of this environment imports it")
    launcher = "import keyword; from cellopt.__main__ import main; main()"
    assert project.python("-c", launcher, "run", "sub/runpy_user.py") == project.python("sub/runpy_user.py")


def test_console_script(project):
    project.write("app.py", PROBE)
    script = Path(sys.executable).with_name("cellopt")
    assert project.python(script, "run", "app.py", "x") == project.python("app.py", "x")


def test_ctrl_c_reaches_the_program_alone(project):
    project.write("app.py", "import time\ndef f(): print(flush=True) or time.sleep(60)\nf()")
    command = [sys.executable, "-m", "cellopt", "run", "app.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.folder, env=project.env, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        stderr = process.communicate()[1]
    assert process.returncode == -signal.SIGINT
    assert stderr.count("KeyboardInterrupt") == 1 and "runner" not in stderr


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["missing.py"], "missing.py"),
        (["-m", "missing"], "No module named missing"),
        (["--disable", "nope", "app.py"], "unknown pass 'nope'"),
        (["--nope", "app.py"], "--nope"),
        (["--stdlib=1", "app.py"], "--stdlib"),
        (["--include"], "--include"),
        (["-m"], "-m needs"),
        ([], "give a script"),
    ],
)
def test_mistake_gets_one_line(project, args, named):
    status, stdout, stderr = project.run(*args)
    assert status != 0 and stdout == ""
    assert named in stderr and stderr.count("\n") == 1


def test_help_and_version(project):
    assert "--rewrite-signatures" in project.run("--help")[1]
    assert project.python("-m", "cellopt", "--version")[1].startswith("cellopt 0.")


def test_child_process_inherits_the_options(app):
    app.write("other.py", "def f(): pass")
    app.write("child.py", "import other, app")
    app.write("parent.py", "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'])")
    assert app.run("--exclude", "other", "--exclude=*/a b/*", "parent.py") == (0, "True app.py lib.py\n", "")


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_workers_are_optimized_with_their_main_script(app, method):
    app.write("other.py", "def f(): pass")
    app.write(
        "pool.py",
        f"""
        import multiprocessing, probe

        def work():
            import lib, other
            return probe.optimized()

        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(*pool.apply(work))
        """,
    )
    assert app.run("--exclude", "other", "pool.py") == (0, "lib.py pool.py\n", "")


def test_program_starts_above_a_roomy_frame(project):
    source = (
        "import sys, traceback\nprint(max(f.f_code.co_stacksize for f, _ in traceback.walk_stack(sys._getframe())))"
    )
    assert int(project.run("-c", source)[1]) > 2**17
