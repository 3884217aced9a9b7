"""Where a file lives: in the standard library, in a site folder, or in the user's own code."""

import sys

from cellopt.hook.unpatched import BUILTINS, os

__builtins__ = BUILTINS

STDLIB = os.path.dirname(os.__file__)
SITE_NAMES = "site-packages", "dist-packages"
SCRIPTS_NAME = "Scripts" if os.name == "nt" else "bin"
_roots: dict[str, str | None] = {}


def library_root(path: str) -> str | None:
    """The site folder that holds the file `path`, or else `STDLIB` if that does. None for the user's own code."""
    folder = path.rpartition(os.sep)[0]
    if folder not in _roots:
        parts = os.path.normpath(folder).split(os.sep)
        # By name, since applications and `.pth` files add the site folders of other environments to `sys.path`.
        sites = [os.sep.join(parts[:end]) for end, name in enumerate(parts, 1) if name in SITE_NAMES]
        _roots[folder] = sites[0] if sites else STDLIB if is_inside(os.sep.join(parts), STDLIB) else None
    return _roots[folder]


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def search_path() -> list[str]:
    """`sys.path` without the entries that Python ignores, such as a `Path`."""
    return [folder for folder in sys.path if isinstance(folder, str)]


def script_folders() -> list[str]:
    """Where installers put the console scripts of the packages that can be imported."""
    folders = [os.path.dirname(sys.executable or ""), os.path.join(sys.prefix, SCRIPTS_NAME)]
    for site in search_path():
        if os.path.basename(site) in SITE_NAMES:  # PREFIX/lib/python3.13/site-packages
            folders.append(os.path.join(site.rsplit(os.sep, 2 if os.name == "nt" else 3)[0], SCRIPTS_NAME))
    return [folder for folder in dict.fromkeys(folders) if folder]


def working_folder() -> str | None:
    """None if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return None
