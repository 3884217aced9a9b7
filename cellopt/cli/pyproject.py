"""Writes `packages` into the `[tool.cellopt]` table. `cellopt.hook.project` reads it."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from cellopt.cli import Mistake
from cellopt.cli.sources import shown
from cellopt.hook import targets
from cellopt.hook.settings import Settings

NAME, BOM = "pyproject.toml", "\ufeff"
LONG_LIST = 80  # characters


def lines_for(packages: list[str]) -> str:
    return with_packages_added("", packages).strip()


def path_for(settings: Settings, target: list[str]) -> Path:
    """The file that a run of `target` would look in. It may not exist yet."""
    if settings.project:
        return Path(settings.project)
    start = Path(targets.script_of(target) or ".").resolve()
    folders = [folder for folder in (start, *start.parents) if folder.is_dir()]
    new = Path.cwd() if Path.cwd() in folders else folders[0]
    return next((folder for folder in folders if (folder / NAME).is_file()), new) / NAME


def save(path: Path, packages: list[str]) -> None:
    try:
        old = path.read_bytes().decode() if path.exists() else ""
        line_end = "\r\n" if old.count("\r\n") == old.count("\n") > 0 else "\n"
        new = with_packages_added(old.removeprefix(BOM).replace(line_end, "\n"), packages)
        path.write_bytes((BOM * old.startswith(BOM) + new.replace("\n", line_end)).encode())
    except (OSError, UnicodeError, TOMLKitError) as error:
        raise Mistake(f"{shown(path)}: cannot save the packages: {getattr(error, 'strerror', error)}") from None


def with_packages_added(text: str, packages: list[str]) -> str:
    document: Any = tomlkit.parse(text)
    if not isinstance(tools := document.get("tool", {}), dict):
        raise TOMLKitError("`tool` is not a table")
    if isinstance(tools, InlineTable):
        tools.setdefault("cellopt", tomlkit.inline_table())
    elif "cellopt" not in tools:
        # At the end, since tomlkit would put it between the next table and the comment above that.
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        document = tomlkit.parse(f"{text}{gap}[tool.cellopt]\n")
    empty = tomlkit.array().multiline(len(str(packages)) > LONG_LIST)
    names = document["tool"]["cellopt"].setdefault("packages", empty)
    names.extend([name for name in packages if name not in names])
    return tomlkit.dumps(document)
