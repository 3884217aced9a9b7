"""The optimizer and the application stay out of each other's way."""

import pytest

from tests.conftest import FOLDED, MODULE, prints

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
    assert stdout.splitlines()[:-1] == names and " first.py" in stdout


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


def test_first_import_starts_no_process(own):
    source = """if 1:
        import sys
        def refuse(event, _):
            if event.startswith(("socket.", "subprocess.", "os.fork", "os.posix_spawn")):
                raise RuntimeError(event)
        sys.addaudithook(refuse)
        import own
        print(own.ON)"""
    assert own.python("-c", source, CELLOPT="1") == prints("True")


def test_path_object_on_sys_path(own):
    source = "import pathlib, sys; sys.path.insert(0, pathlib.Path('lib')); import cellopt; cellopt.install()"
    assert own.python("-c", f"{source}; import own; print(own.ON)") == prints("True")


# Sends the signal from inside the optimizer, when it first parses a function.
SIGNAL_INSIDE = """
import os, signal, sys
sent = []
def send(event, arguments):
    if event == "compile" and "cellopt.pipeline" in sys.modules and not sent:
        frame = sys._getframe(1)
        while frame and frame.f_code.co_name != "_optimize_function":
            frame = frame.f_back
        if frame:
            sent.append(True)
            os.kill(os.getpid(), signal.SIGALRM)
sys.addaudithook(send)
"""


@pytest.mark.parametrize("error", ["RuntimeError", "TimeoutError", "ImportError", "KeyboardInterrupt"])
@pytest.mark.parametrize("first", ["del arguments", "signal.signal(signal.SIGALRM, signal.SIG_IGN)"])
def test_error_of_a_signal_handler_is_the_applications(own, error, first):
    source = f"""
def expire(*arguments):
    {first}
    raise {error}("deadline")
signal.signal(signal.SIGALRM, expire)
try:
    import own
except {error} as error:
    import own
    print(error, own.ON)"""
    own.write("app.py", SIGNAL_INSIDE + source)
    assert own.python("app.py", CELLOPT="1") == prints("deadline True")


def test_signal_handler_may_import(own):
    own.write("late.py", MODULE)
    source = "signal.signal(signal.SIGALRM, lambda *_: print(__import__('late').f([2], 1)))\nimport own\nprint(own.ON)"
    own.write("app.py", SIGNAL_INSIDE + source)
    assert own.python("app.py", CELLOPT="1") == prints("True\nTrue")


def test_fork_while_another_thread_imports(own):
    own.write("two.py", MODULE)
    source = """if 1:
        import os, signal, sys, threading, time
        inside = threading.Event()
        def pause(event, _):
            if event == "exec" and threading.current_thread() is thread and not inside.is_set():
                inside.set()
                time.sleep(0.5)
        thread = threading.Thread(target=__import__, args=["own"])
        sys.addaudithook(pause)
        thread.start()
        inside.wait()
        if not (child := os.fork()):
            signal.alarm(30)
            import two, ast
            os._exit(0)
        print(os.waitpid(child, 0)[1])"""
    for _ in "cold", "cached":
        assert own.python("-Wignore", "-c", source, CELLOPT="1") == prints("0")


def test_module_that_another_thread_takes_meanwhile_stays_in_sys_modules(own):
    source = """if 1:
        import sys, threading
        def meanwhile(event, arguments):
            if event == "compile" and "cellopt.pipeline" in sys.modules and "ast" in sys.modules and not taken:
                taken.append(threading.Thread(target=exec, args=["import ast", {}]))
                taken[0].start(), taken[0].join()
        taken = []
        sys.addaudithook(meanwhile)
        import own
        print(own.ON, "ast" in sys.modules, "cellopt.pipeline" in sys.modules)"""
    assert own.python("-c", source, CELLOPT="1") == prints("True True False")


HINDRANCES = {
    "nearly full stack": "def down(n): return down(n - 1) if n else __import__('own')\ndown(950)",
    "low limit": "sys.setrecursionlimit(60)",
    "patched builtin": "import builtins; builtins.sorted = None",
    "patched version": "sys.version_info = (3, 8)",
    "patched library": "import ast; ast.walk = lambda node: 1 / 0",
    "patched after loading": "import first, ast; ast.walk = lambda node: 1 / 0",
    "own module of that name": "sys.modules['ast'] = type(sys)('ast')",
    "no cache tag": "sys.implementation.cache_tag = None",
    "blocked module": "sys.modules['ast'] = None",
}


@pytest.mark.parametrize("hindrance", HINDRANCES.values(), ids=HINDRANCES)
def test_module_stays_plain_quietly_and_is_not_cached(own, hindrance):
    own.write("first.py", MODULE)
    show = "import own; print(own.ON, own.f([2], 1))"
    assert own.python("-c", f"import sys\n{hindrance}\n{show}", CELLOPT="1") == prints("False True")
    assert own.python("-c", show, CELLOPT="1") == prints("True True")


def test_optimizers_own_imports_under_stdlib(project):
    source = "import cellopt; cellopt.install(stdlib=True); import ast; print(ast.unparse(ast.parse('1')))"
    assert project.python("-B", "-c", source) == prints("1")


def test_own_bytecode_module_costs_only_the_entry_fold(project):
    project.write("bytecode.py", "NAME = 'mine'")
    project.write("both.py", MODULE + FOLDED)
    source = "import bytecode, both; print(both.ON, both.g(1, 2), bytecode.NAME)"
    status, stdout, stderr = project.run("--verbose", "-c", source)
    assert (status, stdout) == (0, "True 3 mine\n") and "(fuse 1)" in stderr
    assert not [entry for entry in project.entries() if entry.name.startswith("both.")]
    assert "entry 1" in project.run("--verbose", "-c", "import both")[2]


def test_borrowed_module_never_answers_for_the_applications_file(own):
    own.write("later/token.py", "NAME = 'mine'")
    source = "import own, sys; sys.path.insert(0, 'later'); import token; print(own.ON, token.NAME)"
    assert own.run("-c", source) == prints("True mine")


def test_borrowed_module_is_handed_over_as_if_it_had_just_been_loaded(own):
    source = """if 1:
        import own, sys
        before = set(sys.modules)
        import ast, dis, tokenize, typing
        for module in ast, dis, tokenize, typing:
            print(type(module.__spec__), type(module.__spec__.loader), type(module.__loader__))
        print([name in sys.modules for name in ("opcode", "token", "re", "enum", "contextlib", "cellopt.pipeline")])"""
    assert own.run("-c", source) == own.python("-c", source)


def test_warning_filters_are_neither_used_nor_changed(project):
    project.write("noisy.py", MODULE + "def g(xs):\n    return any(x is 1 or x == '\\d' for x in xs)\n")
    source = """if 1:
        import warnings
        with warnings.catch_warnings(record=True, action="always") as seen:
            before = warnings.filters[:]
            import noisy
            print([warning.filename for warning in seen], warnings.filters == before, noisy.ON)"""
    status, stdout, stderr = project.python("-B", "-c", source)
    assert "noisy.py" in stdout and project.run("-c", source) == (0, stdout.replace("False", "True"), "")


def test_optimizers_own_compiles_give_no_warnings(own):
    """A rewritten tree compares markers with `is`, which the compiler warns of."""
    source = (
        "from cellopt.quiet import compile_quietly; compile_quietly('x is \"marker\"', 0); import own; print(own.ON)"
    )
    assert own.python("-Werror", "-c", source, CELLOPT="1") == prints("True")


def test_module_that_is_shadowed_after_the_optimizer_has_loaded(own):
    own.write(
        "later/ast.py", "def __getattr__(name):\n    raise (AttributeError if name[0] == '_' else SystemExit)(name)"
    )
    own.write("folded.py", FOLDED)
    source = "import own, sys; sys.path.insert(0, 'later'); import ast, folded; print(own.ON, folded.g(1, 2))"
    assert own.run("-c", source) == prints("True 3")
