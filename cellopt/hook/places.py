"""Where a file lives: in the standard library, in a site folder, or in the user's own code. And who can write it."""

import sys

from cellopt.hook.isolation import Unavailable, exclusively
from cellopt.hook.unpatched import BUILTINS, os

__builtins__ = BUILTINS

STDLIB = os.path.dirname(os.__file__)
SITE_NAMES = "site-packages", "dist-packages"
SCRIPTS_NAME = "Scripts" if os.name == "nt" else "bin"
GROUP_WRITES, OTHERS_WRITE = 0o020, 0o002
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


def is_trusted(status: os.stat_result, owner: int | None = None) -> bool:
    """Whether only this user, root or `owner` can write the file or folder that has this status."""
    if os.name == "nt":  # it has no such bits
        return True
    if status.st_uid not in (0, owner, os.geteuid()) or status.st_mode & OTHERS_WRITE:
        return False
    return not status.st_mode & GROUP_WRITES or _has_private_group(status)


def _has_private_group(status: os.stat_result) -> bool:
    """Ubuntu and Fedora give each user a group of their own, and make every new file writable by it."""

    def look_up() -> bool:
        from cellopt.hook import borrowing

        return borrowing.call(is_private)

    def is_private() -> bool:
        import grp
        import pwd

        user, group = pwd.getpwuid(status.st_uid), grp.getgrgid(status.st_gid)
        return (user.pw_name, user.pw_gid) == (group.gr_name, group.gr_gid) and set(group.gr_mem) <= {user.pw_name}

    try:
        return status.st_uid != 0 and exclusively(look_up)  # containers put every user into root's group
    except (KeyError, Unavailable):
        return False
