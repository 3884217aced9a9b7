"""Modules are optimized ahead of their import, and the application cannot tell."""

import pytest

from cellopt.hook.miss import fill_cache
from cellopt.options import Options
from cellopt.worker.forecast import Forecast

FUNCTION = "\ndef f(): return any(n for n in [{}])\n"


@pytest.fixture
def package(project):
    sources = {
        "__init__": "from . import a, missing_name_is_fine\nimport os\nfrom pack.sub.c import f as c",
        "a": "from .sub import (\n    b,  # a comment\n)\nif False:\n    import pack.lazy",
        "sub/__init__": "",
        "sub/b": "from ..deep import f as deep",
        "sub/c": "import pack.a",
        "deep": "",
        "lazy": "",
    }
    for name, source in sources.items():
        project.write(f"pack/{name}.py", "missing_name_is_fine = 1\n" + source + FUNCTION.format(1))
    return project


def guesses(package):
    first, forecast = package.folder / "pack" / "__init__.py", Forecast()
    forecast.note((first.read_bytes(), str(first), Options().variant, 0))
    return [request[1].partition("/pack/")[2] for request in iter(forecast.next, None)]


def test_guesses_follow_the_order_of_imports(package):
    assert guesses(package) == ["a.py", "sub/__init__.py", "sub/b.py", "deep.py", "sub/c.py"]


def test_cached_modules_are_not_followed(package):
    fill_cache(str(package.folder / "pack" / "a.py"), Options())
    assert guesses(package) == ["sub/__init__.py", "sub/c.py"]


def test_only_what_is_imported_is_cached_or_reported(package):
    package.write("pack/deep.py", 'def f(): pass\n"""\nimport pack.broken\nimport pack.lazy\n"""')
    package.write("pack/broken.py", "def (")
    assert package.run("-c", "import pack; print(pack.c())") == (0, "True\n", "")
    assert sorted(path.name.partition(".")[0] for path in package.entries()) == "__init__ __init__ a b c deep".split()


def test_source_that_changes_after_the_guess(package):
    edit = f"open(__file__.replace('a.py', 'sub/c.py'), 'w').write({FUNCTION.format(0)!r})"
    package.write("pack/a.py", f"import time; time.sleep(0.3); {edit}")
    assert package.run("-c", "import pack; print(pack.c())") == (0, "False\n", "")


def test_fork_that_dies_costs_nothing(package, checkout):
    server = checkout / "worker" / "server.py"
    source = server.read_text()
    assert "lambda request: answer(*request)" in source
    server.write_text(source.replace("lambda request: answer(*request)", "lambda request: os._exit(1)"))
    assert package.run("-c", "import pack; print(pack.c())") == (0, "True\n", "")
    assert len(package.entries()) == 6
