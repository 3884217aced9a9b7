import tomllib

import pytest

from cellopt.cli import Mistake, pyproject
from cellopt.hook import project as tables

OTHERS = (
    "# ours\n[project]\nname   = 'x'  # why\n\n[tool.ruff]\nline-length = 99\n\n# about this\n[build-system]\na = 1"
)


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_rest_of_the_file_stays(project, start, line_end):
    before = start + OTHERS.replace("\n", line_end)
    path = project.write("pyproject.toml", before.encode())
    pyproject.save(path, ["shelf.part"])
    added = '\n\n[tool.cellopt]\npackages = ["shelf.part"]\n'.replace("\n", line_end)
    assert path.read_bytes().decode() == before + added


def test_adds_to_a_list_once(project):
    before = f"[tool.cellopt]\npackages = [\n  'old',  # keep\n]\nverbose = true\n{OTHERS}"
    path = project.write("pyproject.toml", before)
    for _ in range(2):
        pyproject.save(path, ["old", "new"])
    assert path.read_text() == before.replace("# keep\n", '# keep\n  "new",\n')


@pytest.mark.parametrize(
    "before", ["", "tool = {ruff = {a = 1}}", "tool.ruff.a = 1", "[tool]\ncellopt.verbose = true", "[tool.cellopt]"]
)
def test_any_spelling_of_the_table(project, before):
    path = project.write("pyproject.toml", before)
    pyproject.save(path, ["new"])
    expected = tomllib.loads(before)
    expected.setdefault("tool", {}).setdefault("cellopt", {})["packages"] = ["new"]
    assert tomllib.loads(path.read_text()) == expected


@pytest.mark.parametrize("existing", [[], ["pyproject.toml"], ["pyproject.toml", "bin/pyproject.toml"]])
def test_a_run_finds_what_was_saved(project, monkeypatch, existing):
    for name in "bin/app.py", *existing:
        project.write(name, "")
    monkeypatch.chdir(project.folder)
    path = pyproject.path_for(tables.settings_for({}, ["bin/app.py"]), ["bin/app.py"])
    pyproject.save(path, ["new"])
    assert path == project.folder / ["pyproject.toml", *existing][-1]
    assert tables.settings_for({}, ["bin/app.py"]).packages == ("new",)


@pytest.mark.parametrize("before", ["[oops", "tool = 3"])
def test_broken_file_is_left_alone(project, before):
    path = project.write("pyproject.toml", before)
    with pytest.raises(Mistake, match="pyproject.toml: cannot save"):
        pyproject.save(path, ["new"])
    assert path.read_text() == before
