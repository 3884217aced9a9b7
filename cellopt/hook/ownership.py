"""Whether somebody else could have written a file that plain Python would not have read at all."""

from cellopt.hook.isolation import Unavailable, exclusively
from cellopt.hook.unpatched import BUILTINS, os

__builtins__ = BUILTINS

GROUP_WRITES, OTHERS_WRITE = 0o020, 0o002


def is_trusted(status: os.stat_result, owner: int | None = None) -> bool:
    """Whether only this user, root or `owner` can write the file or folder that has this status."""
    if os.name == "nt":  # it has no such bits
        return True
    if status.st_uid not in (0, owner, os.geteuid()) or status.st_mode & OTHERS_WRITE:
        return False
    return not status.st_mode & GROUP_WRITES or _has_private_group(status)


def is_trusted_folder(path: str, owner: int | None = None) -> bool:
    """Whether nobody else can put another file, or a link, in the place of a trusted one."""
    return is_trusted(os.lstat(path), owner)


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
