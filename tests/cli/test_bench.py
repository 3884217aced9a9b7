import pytest

from cellopt.cli.bench import verdict

IS_OPTIMIZED = "import os, sys; on = 'CELLOPT' in os.environ; "


def test_alternates_and_passes_arguments(project, cellopt):
    project.write(
        "app.py", IS_OPTIMIZED + "import lib; print(int(on), *sys.argv[1:], file=open('log', 'a')); print({*'abc'})"
    )
    status, stdout, stderr = cellopt(
        "bench", "--runs", "2", "app.py", "--runs", "x", CELLOPT="1", PYTHONDONTWRITEBYTECODE="1"
    )
    assert (status, stderr) == (0, "") and stdout.startswith("Same output and exit status in 2 runs each way.\nplain ")
    assert (project.folder / "log").read_text().splitlines() == [f"{on} --runs x" for on in "01100110"]
    assert any(entry.name.startswith("lib.") for entry in project.entries())


@pytest.mark.parametrize(
    "code, named",
    [
        ("print(on)", "line 1 of standard output: 'False\\n', then 'True\\n'"),
        ("print(on, file=sys.stderr)", "standard error"),
        ("sys.exit(3 * on)", "exit status: 0, then 3"),
    ],
)
def test_fails_on_a_difference(cellopt, code, named):
    status, stdout, stderr = cellopt("bench", "-c", IS_OPTIMIZED + code)
    assert (status, stdout) == (1, "") and named in stderr


def test_output_that_always_varies(cellopt):
    program = "-c", "import os; print(os.getpid())"
    status, _, stderr = cellopt("bench", *program)
    assert status == 2 and "two plain runs differ" in stderr and "--ignore-output" in stderr
    assert cellopt("bench", "--runs=2", "--ignore-output", *program)[0] == 0


def test_verdict():
    assert verdict([1.98, 2, 2.02], [0.99, 1, 1.01]) == "With cellopt: 2.00x +- 0.05 faster (95% confidence)."
    assert "2.00x +- 0.05 slower" in verdict([0.99, 1, 1.01], [1.98, 2, 2.02])
    assert verdict([1, 1.2, 0.9], [1.1, 0.8, 1]) == "The difference is not significant."
