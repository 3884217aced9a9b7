"""cloudpickle ships optimized functions by value, to workers whose Python has no cellopt."""

import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.libraries.harness import needs, same

TASKS = """
        import functools, importlib.util, traceback

        def has_cellopt():
            return importlib.util.find_spec("cellopt") is not None

        def each(items, block):
            for item in items:
                block(item)

        def statistics(numbers):
            doubled = []
            each(numbers, lambda number: doubled.append(number * 2))
            product = functools.reduce(lambda left, right: left * right, numbers)
            return sum(number / 2 for number in numbers), any(number > 2 for number in numbers), doubled, product

        def scaler(factor):
            offset = 1
            return lambda numbers: tuple(number * factor + offset for number in numbers)

        def span(*args, **kwargs):
            low, high = args
            step = kwargs.pop("step", 1)
            return len(range(low, high, step))

        def failing(numbers):
            def invert(number):
                return 1 / number
            try:
                return max(invert(number) for number in numbers)
            except ZeroDivisionError as error:
                return [(entry.name, entry.colno) for entry in traceback.extract_tb(error.__traceback__)]

        def round_trip(factor):
            return scaler(factor)

        def show(remotely):
            print(remotely(has_cellopt))
            print(remotely(statistics, [1, 2, 3]))
            print(remotely(scaler(10), [1, 2]), remotely(round_trip, 5)([1, 2]))
            print(remotely(span, 0, 10, step=5))
            print([name for name, column in remotely(failing, [1, 0])], remotely(failing, [0]))
"""
# Raises before the call is made, should a release of Dask ever look beyond this machine.
LOOPBACK_ONLY = """
        import sys

        def refuse_other_hosts(event, arguments):
            if event in ("socket.connect", "socket.bind") and arguments[1][0] != "127.0.0.1":
                raise RuntimeError(f"{event} to {arguments[1]}")

        sys.addaudithook(refuse_other_hosts)
"""
CLUSTER = """
        from distributed import LocalCluster

        here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **here) as cluster:
            print(cluster.scheduler_address, flush=True)
            sys.stdin.read()
"""


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """An environment with every package of this one but cellopt."""
    root = tmp_path_factory.mktemp("bare")
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(root)}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "cellopt" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return root / "bin" / "python"


def check(run):
    assert run.lines[:4] == ["False", "(3.0, True, [2, 4, 6], 6)", "(11, 21) (6, 11)", "2"]
    assert run.lines[4].startswith("['failing', '<genexpr>', 'invert']")
    assert run.functions() >= {"statistics", "scaler", "span", "failing"}


@needs("joblib")
def test_joblib(project, bare_python):
    client = f"""
        import ast, subprocess, sys
        from joblib import Parallel, delayed

        # joblib starts its workers with this process's executable and path.
        sys.executable = {str(bare_python)!r}
        sys.path = ast.literal_eval(subprocess.getoutput(f"{{sys.executable}} -c 'import sys; print(sys.path)'"))
        with Parallel(n_jobs=2) as parallel:
            show(lambda function, *args, **kwargs: parallel([delayed(function)(*args, **kwargs)])[0])
    """
    run = same(project, TASKS + client)
    check(run)
    assert run.rewrites_in("joblib")


@needs("distributed")
def test_dask(project, bare_python):
    command = [bare_python, project.write("cluster.py", LOOPBACK_ONLY + CLUSTER)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.folder, env=project.env, text=True, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        client = f"""
        import logging
        from distributed import Client

        logging.disable()  # on a busy machine it warns of slow turns of its event loop
        with Client({address!r}) as client:
            show(lambda function, *args, **kwargs: client.submit(function, *args, **kwargs).result())
        """
        run = same(project, LOOPBACK_ONLY + TASKS + client)
    check(run)
    assert run.rewrites_in("distributed")
