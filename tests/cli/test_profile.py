import json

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
    status, stdout, stderr = cellopt("profile", "--json", "app.py", "5000")
    assert (status, stderr) == (0, "started\n")
    report = json.loads(stdout)
    hot, cold = [site for site in report["sites"] if site["file"] == "lib.py"]
    assert hot == report["sites"][0] and not report["little_to_gain"]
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
    few, many = (json.loads(cellopt("profile", "--json", "app.py", count)[1])["accesses"] for count in ("100", "300"))
    assert {kind: many[kind] - few[kind] for kind in few} == {"local": 500, "cell": 100, "global": 100}


def test_says_when_there_is_little_to_gain(cellopt):
    status, stdout, _ = cellopt(
        "profile", "-c", "import lib\nlib.positive([1])\nfor n in range(9999): lib.untouched(n)"
    )
    assert status == 0 and "lib.py:2:15 positive.<locals>.<genexpr>" in stdout and "handled (fuse)" in stdout
    assert stdout.endswith("There is little to gain for this program.\n")


def test_failing_program_keeps_its_traceback_and_status(project, cellopt):
    project.write("app.py", "import lib\nlib.positive(['a'])\n")
    status, stdout, stderr = cellopt("profile", "app.py")
    assert status == 1 and stderr.startswith(project.python("app.py")[2]) and "lib.py:2:15" in stdout
    status, _, stderr = cellopt("profile", "-c", "import os; os._exit(0)")
    assert status == 2 and "no counts" in stderr
