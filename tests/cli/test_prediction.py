"""What `profile` makes of given counts and times."""

import sys

import pytest

from cellopt.cli.hot_sites import File, Site
from cellopt.cli.prediction import predict
from cellopt.cli.runs import Timing, Unpredictable
from cellopt.hook.settings import Settings
from tests.conftest import FUNCTION

HOT, COLD = 3 * 10**8, 3  # calls, in a run of 100 seconds


class GivenRuns:
    """A program whose runs take these seconds, each at the pace that comes with it."""

    target = ["app.py"]

    def __init__(self, *timings, in_children=0):
        self.timings = [Timing(seconds, in_children, seconds, pace) for seconds, pace in timings]
        self.flags = []

    def time(self, flags):
        self.flags.append(flags)
        return self.timings.pop(0)

    def time_starts(self):
        return 0, 0


@pytest.fixture
def file(project, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def make(module, calls):
        package = None if module == "__main__" else module
        path = project.write(f"site-packages/{module}.py" if package else "app.py", FUNCTION)
        site = Site(path.name, 2, 15, "f", "generator", 0, calls, 0, not package, package, ["fuse"], "")
        return File(path, module, "installed" if package else "", True, calls, [site])

    return make


def test_code_that_hardly_runs_is_not_worth_another_run(file):
    runs = GivenRuns((100, 1))
    assert predict(runs, [file("__main__", COLD), file("shelf", COLD)], Settings())[2:] == (1, 1, [])
    assert runs.flags == [None]


def test_a_handled_site_counts_for_what_it_saves(file):
    assert predict(GivenRuns((100, 1), (100, 1)), [file("__main__", HOT)], Settings()).speedup == 1


def test_a_machine_that_slows_down_hides_no_gain(file):
    assert predict(GivenRuns((100, 1), (100, 2)), [file("__main__", HOT)], Settings()).speedup == 2


def test_work_of_child_processes_is_timed_though_not_counted(file):
    runs = GivenRuns((100, 1), (50, 1), in_children=99)
    assert predict(runs, [file("__main__", COLD)], Settings()).speedup == 2


def test_only_hot_modules_are_added_to_those_in_the_settings(file):
    hot = [file(name, HOT) for name in ("shelf.part", "tools", "tools.text")]
    runs, files = GivenRuns((100, 1), (80, 1)), [file("__main__", COLD), file("shelf.rare", COLD), *hot]
    assert predict(runs, files, Settings(packages=["mine"]))[2:] == (1, 1.25, ["mine", "shelf.part", "tools"])
    assert runs.flags[1] == ["--packages=mine", "--packages=shelf.part", "--packages=tools"]


@pytest.mark.parametrize("seconds", [99, 110])
def test_modules_that_do_not_clearly_gain_are_not_recommended(file, seconds):
    files = [file("__main__", COLD), file("shelf", HOT)]
    assert predict(GivenRuns((100, 1), (seconds, 1)), files, Settings())[2:] == (1, 1, [])


def test_program_that_has_used_up_its_work_gets_no_prediction(file):
    with pytest.raises(Unpredictable, match="far less"):
        predict(GivenRuns((0.01, 1)), [file("__main__", HOT)], Settings())
