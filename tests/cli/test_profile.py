import json
import subprocess
import sys

import pytest

APP = """
    import sys, threading, lib

    def work():
        for _ in range(int(sys.argv[1])):
            lib.positive([1, 2, 3])
        lib.counter()()

    thread = threading.Thread(target=work)
    thread.start()
    print("started")
"""


def test_counts_sites_and_gives_their_verdicts(project, cellopt):
    project.write("app.py", APP)
    status, stdout, stderr = cellopt("profile", "--once", "--json", "app.py", "5000")
    assert (status, stderr) == (0, "started\n")
    report = json.loads(stdout)
    hot, cold = [site for site in report["sites"] if site["file"] == "lib.py"]
    assert hot == report["sites"][0]
    assert hot.items() >= {"line": 2, "column": 15, "created": 5000, "calls": 5000, "resumes": 15000}.items()
    assert hot["handled"] and hot["rewrites"] == ["fuse"]
    assert cold.items() >= {"line": 8, "created": 1, "calls": 1, "resumes": 0, "handled": False}.items()
    assert "`n` stays in a cell" in cold["reason"]


def test_counts_accesses_exactly(project, cellopt):
    padding = "; ".join(f"pad{index} = 0" for index in range(300))  # so that instructions need a prefix
    source = f"""
        import sys
        STEP = 1
        def main(cell):
            {padding}
            keep = lambda: cell
            for index in range(int(sys.argv[1])):
                if index % 2:
                    total = cell + STEP
        main(1)
    """
    project.write("app.py", source)
    few, many = (
        json.loads(cellopt("profile", "--once", "--json", "app.py", count)[1])["accesses"] for count in ("100", "300")
    )
    assert {kind: many[kind] - few[kind] for kind in few} == {"local": 500, "cell": 100, "global": 100}


def test_ends_with_the_prediction(cellopt):
    status, stdout, _ = cellopt("profile", "-c", "import lib\nlib.positive([1])")
    assert status == 0 and "lib.py:2:15 positive.<locals>.<genexpr>" in stdout and "handled (fuse)" in stdout
    assert stdout.splitlines()[-1].startswith("Expected speed-up: ")


LOGGING_APP = """
    import sys, lib
    def main(text):
        for _ in range(int(text)):
            lib.positive([1, 2, 3])
        print(text)
        with open("log", "a") as log:
            print(text, "optimized" if "__cellopt__" in lib.positive.__code__.co_names else "plain", file=log)
    main(sys.stdin.read())
"""


@pytest.mark.parametrize("from_file", [False, True])
def test_every_run_gets_the_input_and_only_the_first_is_shown(project, cellopt, from_file):
    project.write("app.py", LOGGING_APP)
    command = [project.executable, "-m", "cellopt", "profile", "--json", "app.py"]
    with project.write("input", "50000").open() as file:
        source = {"stdin": file} if from_file else {"input": "50000"}
        done = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True, **source)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["runs"]) == (0, "50000\n", 3)
    assert (project.folder / "log").read_text() == "50000 plain\n50000 plain\n50000 optimized\n"
    assert report["speedup"] == report["speedup_with_packages"] > 0 and report["packages"] == []


def test_once_means_once(project, cellopt):
    project.write("app.py", LOGGING_APP)
    report = json.loads(cellopt("profile", "--once", "--json", "app.py", stdin="7")[1])
    assert (report["runs"], report["speedup"], (project.folder / "log").read_text()) == (1, None, "7 plain\n")


def test_input_that_stays_open_and_unread_is_not_waited_for(project, cellopt):
    project.write("app.py", "print(sum(range(9)))")
    command = [project.executable, "-m", "cellopt", "profile", "--json", "app.py"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=project.folder, env=project.env, **pipes) as process:
        assert process.wait(timeout=120) == 0
        report = json.load(process.stdout)
    assert report["runs"] == 2 and report["little_to_gain"] and report["speedup"] <= 1


def test_no_prediction_from_runs_that_differ(project, cellopt):
    project.write("app.py", "import os\nos.mkdir('output')")
    status, stdout, stderr = cellopt("profile", "--json", "--save", "app.py")
    assert status == 0 and json.loads(stdout)["speedup"] is None and not (project.folder / "pyproject.toml").exists()
    assert "no prediction: the program ended with status 0, and then, run again plain, with status 1" in stderr


def test_interrupted_program_is_not_run_again(cellopt):
    source = "import os, signal; os.kill(os.getppid(), signal.SIGINT); signal.raise_signal(signal.SIGINT)"
    status, stdout, stderr = cellopt("profile", "--json", "-c", source)
    assert (status, json.loads(stdout)["runs"]) == (130, 1) and "a program that ends by itself" in stderr


def test_site_of_an_installed_module_names_it(project, cellopt):
    project.environment("shelf")
    project.write("app.py", "import shelf.part\nfor n in range(5000): shelf.part.f([1, 2], 3)")
    site = json.loads(cellopt("profile", "--once", "--json", "app.py")[1])["sites"][0]
    assert site.items() >= {"handled": False, "package": "shelf.part", "rewrites": ["fuse"]}.items()
    site = json.loads(cellopt("profile", "--once", "--json", "--packages", "shelf.part", "app.py")[1])["sites"][0]
    assert site["handled"] and site["package"] is None


def test_top_level_loops_and_inlined_calls_are_sites(project, cellopt):
    source = """
        def each(items, action):
            for item in items:
                action(item)

        def total(items):
            each(items, lambda item: item + 1)

        for turn in range(3000):
            total([turn])
    """
    project.write("app.py", source)
    sites = json.loads(cellopt("profile", "--once", "--json", "app.py")[1])["sites"]
    found = {(site["kind"], site["line"], site["calls"]) for site in sites if site["handled"]}
    assert found >= {("call", 7, 3000), ("loop", 9, 3000)}


def test_calls_and_loops_do_not_count_what_shares_their_line(project, cellopt):
    source = """
        class Shelf:
            def first(self, test):
                return test(1)

        def evens(items):
            for item in items:
                yield item * 2

        def never(shelf):
            return shelf.first(lambda item: item)

        def work(shelf):
            found = list(evens([item for item in range(500)])), list(item for item in range(500))
            return found, (shelf
                .first(lambda item: item))

        for turn in [each for each in range(900) if each < 3]:
            work(Shelf())
        sizes = [abs(each) for each in range(turn * 200)]
    """
    project.write("app.py", source)
    sites = json.loads(cellopt("profile", "--once", "--json", "app.py")[1])["sites"]
    found = {(site["kind"], site["line"], site["calls"]) for site in sites if site["kind"] in ("call", "loop")}
    comprehension = {("loop", 20, 400)} if sys.version_info >= (3, 12) else set()  # before that, it is a function
    assert found == {("call", 14, 3), ("call", 15, 3), ("loop", 18, 3), *comprehension}


def test_installed_module_has_the_name_that_it_was_imported_by(project, cellopt):
    folder = project.environment("shelf") / "shelf"
    project.write(
        "app.py", f"import sys; sys.path.append({str(folder)!r})\nimport part\nfor n in range(999): part.f([1], 3)"
    )
    assert json.loads(cellopt("profile", "--once", "--json", "app.py")[1])["sites"][0]["package"] == "part"


def test_failing_program_keeps_its_traceback_and_status(project, cellopt):
    project.write("app.py", "import lib\nlib.positive(['a'])\n")
    status, stdout, stderr = cellopt("profile", "app.py")
    assert status == 1 and stderr.startswith(project.python("app.py")[2]) and "lib.py:2:15" in stdout
    status, _, stderr = cellopt("profile", "-c", "import os; os._exit(0)")
    assert status == 2 and "no counts" in stderr
