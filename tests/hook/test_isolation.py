"""The optimizer and the application stay out of each other's way."""

import pytest

GOOD = (0, "True app.py lib.py\n", "")


@pytest.mark.parametrize("place", ["beside the script", "PYTHONPATH", "added later"])
def test_application_may_use_the_names_of_the_optimizers_modules(app, place):
    names = ["bytecode", "dataclasses", "ast", "dis", "inspect", "typing", "select", "token"]
    folder = "." if place == "beside the script" else "own"
    for name in names:
        app.write(f"{folder}/{name}.py", "print(__name__)\ndef f(*args):\n    a, b = args\n    return a")
    app.write("first.py", "def f(*args):\n    if len(args) != 2: raise TypeError\n    return args[0] + args[1]")
    extend = "sys.path.insert(0, 'own')" if place == "added later" else ""
    app.write("main.py", f"import sys, first\n{extend}\nimport {', '.join(names)}, app")
    status, stdout, stderr = app.run("main.py", PYTHONPATH="own" if place == "PYTHONPATH" else "")
    assert (status, stderr) == (0, "")
    assert stdout.splitlines()[:-1] == names and all(f" {name}.py" in stdout for name in names)


def test_modules_that_the_optimizer_needs_are_optimized_too(app):
    source = "import probe, dis; print('dis.py' in probe.optimized())"
    assert app.python("-B", "-m", "cellopt", "run", "--stdlib", "-c", source) == (0, "True\n", "")


DISTURBANCES = {
    "no path": "import sys; del sys.path[1:]",
    "children ignored": "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
    "socket timeout": "import socket; socket.setdefaulttimeout(1e-6)",
    "closed descriptors": "import os, probe; os.closerange(3, 99); [os.dup(1) for _ in range(9)]",
    "embedded": "import sys; sys.executable = None",
}


@pytest.mark.parametrize("disturbance", DISTURBANCES.values(), ids=DISTURBANCES)
def test_state_of_the_application_does_not_matter(app, disturbance):
    assert app.run("-c", f"{disturbance}; import app") == GOOD


def test_mocks_see_no_calls_of_ours(app):
    source = """if 1:
        import contextlib, probe
        from unittest import mock
        names = "builtins.open builtins.sorted builtins.any os.stat os.mkdir os.read os.getpid os.path.dirname"
        with contextlib.ExitStack() as stack:
            mocks = [stack.enter_context(mock.patch(name)) for name in names.split()]
            import lib
        print([each for each in mocks if each.called], *probe.optimized())"""
    assert app.run("-c", source) == (0, "[]\n", "")
    assert app.run("app.py") == GOOD


FAULTS = {
    "reported": "Result(plain, [], [], [Failure('positive', 2, 'KeyError: 1')])",
    "raised": "{}[1]",
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_failing_pass(app, checkout, fault):
    with open(checkout / "pipeline.py", "a") as pipeline:
        pipeline.write(f"\nfrom cellopt.decisions import Failure\ndef optimize(source, plain, *rest): return {fault}\n")
    args = "-c", "import lib; print(lib.positive([1]))"
    status, _, stderr = app.run(*args)
    assert status == 1 and "RuntimeError: cellopt: a pass failed" in stderr
    status, stdout, stderr = app.run(*args, CELLOPT_STRICT="", PYTHONWARNINGS="error")
    assert (status, stdout) == (0, "True\n")
    assert stderr.count("Please report") == 1 and "lib.py" in stderr and "KeyError: 1" in stderr


@pytest.fixture
def many(app):
    for number in range(12):
        app.write(f"m{number}.py", f"def f(): return sum(n for n in [{number}])")
    return app


def test_threads_importing_at_once(many):
    source = """if 1:
        from concurrent.futures import ThreadPoolExecutor
        import probe
        with ThreadPoolExecutor(4) as pool:
            print(*pool.map(lambda number: __import__(f"m{number // 2}").f(), range(24)), len(probe.optimized()))"""
    expected = " ".join(str(number // 2) for number in range(24))
    assert many.run("--include=m*", "-c", source) == (0, f"{expected} 12\n", "")


def test_fork_during_an_import(many):
    """The fork happens between a request and its answer, and both processes go on importing."""
    source = """if 1:
        import os, sys, m0
        forks = []
        sys.addaudithook(lambda event, args: event == "compile" and not forks and forks.append(os.fork()))
        right = [__import__(f"m{number}").f() for number in range(12)] == list(range(12))
        if forks[0]:
            print(right, os.wait()[1])
        else:
            os._exit(not right)"""
    assert many.python("-B", "-m", "cellopt", "run", "-c", source) == (0, "True 0\n", "")


def test_interrupted_import_does_not_leave_its_answer_for_the_next(many):
    many.write("m1.py", "def f(): return 1 is 1")
    source = """if 1:
        import warnings, m0
        warnings.simplefilter("error")
        try:
            import m1
        except SyntaxError:
            import m2
            print(m2.f())"""
    assert many.run("-c", source) == (0, "2\n", "")
