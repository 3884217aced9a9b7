"""The `[tool.cellopt]` table of `pyproject.toml`."""

from cellopt.hook import places, targets
from cellopt.hook.cache import read_file, remembered
from cellopt.hook.isolation import Unavailable, exclusively
from cellopt.hook.settings import FLAGS, Settings
from cellopt.hook.unpatched import BUILTINS, os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

CACHE_LABEL = "settings"
untrusted: list[str] = []  # the files that were passed over because somebody else could have written them


def settings_for(given: "dict[str, Any]", target: list[str]) -> Settings:
    """`given` over the table of the project that `target` belongs to. A `ValueError` names a mistake in either."""
    return _merged(given, *_search(targets.script_of(target)))


def settings_of_process(given: "dict[str, Any]") -> Settings:
    """The same for the running program. Its first search also holds for later calls, and for its children."""
    if (inherited := os.environ.get("CELLOPT_PYPROJECT")) is None:
        settings = settings_for(given, targets.of_this_process())
        os.environ["CELLOPT_PYPROJECT"] = settings.project or ""
        return settings
    return _merged(given, inherited or None, inherited and _table(inherited) or {})


def fill_cache(path: str) -> None:
    """Store the table of `path` ahead of time."""
    remembered(path, CACHE_LABEL, _parse, guarded=True, ahead=True)


def _merged(given: "dict[str, Any]", path: str | None, table: "dict[str, Any]") -> Settings:
    settings = Settings(**table | given)
    settings.project = path
    return settings


def _search(script: str | None) -> "tuple[str | None, dict[str, Any]]":
    """The nearest `pyproject.toml` that has the table, and that table."""
    try:
        start = os.path.realpath(script) if script else places.working_folder()
        owner = os.stat(start).st_uid if script and start else None
    except OSError:  # Python says that the script is missing
        return None, {}
    folder = os.path.dirname(start) if start and not os.path.isdir(start) else start
    while folder:
        path = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(path):
            if not (
                places.is_trusted(os.stat(path), owner) and os.lstat(path).st_uid in (0, owner, os.stat(path).st_uid)
            ):
                untrusted.append(path)
            elif (table := _table(path)) is not None:
                return path, table
        folder = parent if (parent := os.path.dirname(folder)) != folder else None
    return None, {}


def _table(path: str) -> "dict[str, Any] | None":
    """As arguments for `Settings`."""
    try:
        if b"cellopt" not in read_file(path):
            return None
        return remembered(path, CACHE_LABEL, _parse, guarded=True)  # `tomllib` takes long to load
    except OSError:
        return None
    except (ValueError, Unavailable) as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(text: bytes) -> "dict[str, Any] | None":
    def borrow() -> "Any":
        from cellopt.hook import borrowing

        return borrowing.call(lambda: __import__("tomllib").loads(text.decode("utf-8-sig")))

    tools = exclusively(borrow).get("tool")
    if not isinstance(tools, dict) or "cellopt" not in tools:
        return None
    if not isinstance(tools["cellopt"], dict):
        raise ValueError("tool.cellopt must be a table")
    table = dict(_checked(key, value) for key, value in tools["cellopt"].items())
    Settings(**table)  # names an unknown pass
    return table


def _checked(key: str, value: object) -> "tuple[str, Any]":
    if not (flag := FLAGS.get("--" + key.replace("_", "-"))):
        raise ValueError(f"unknown key {key!r} in [tool.cellopt]; the keys are {', '.join(name[2:] for name in FLAGS)}")
    parameter, takes_value, _ = flag
    if not takes_value and not isinstance(value, bool):
        raise ValueError(f"{key} in [tool.cellopt] must be true or false, not {value!r}")
    if takes_value and not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
        raise ValueError(f"{key} in [tool.cellopt] must be a list of strings, not {value!r}")
    return parameter, value
