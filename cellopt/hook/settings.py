"""Which modules are optimized and how, as arguments, command-line flags or environment variables."""

from cellopt.hook import places, switch
from cellopt.hook.patterns import covers
from cellopt.hook.unpatched import BUILTINS, os
from cellopt.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__builtins__ = BUILTINS

# Flag: (parameter of `Settings`, name of its value or None for a switch, help).
FLAGS = {
    "--packages": ("packages", "NAME", "also optimize this installed package or glob, '*' for all; may be repeated"),
    "--include": ("include", "NAME", "optimize only this package or glob; may be repeated"),
    "--exclude": ("exclude", "NAME", "leave this package or glob alone; may be repeated"),
    "--stdlib": ("stdlib", None, "optimize the standard library too"),
    "--disable": ("disable", "PASS", "switch this pass off; may be repeated"),
    "--rewrite-signatures": ("rewrite_signatures", None, "allow rewrites that change signatures and closures"),
    "--verbose": ("verbose", None, "say at exit what was optimized, what stayed plain and why"),
}
EXCLUDED = "left out by --exclude"


class Settings:
    """What one way in, or one call of `install()`, asks for."""

    def __init__(
        self,
        *,
        packages: "Iterable[str]" = (),
        include: "Iterable[str]" = (),
        exclude: "Iterable[str]" = (),
        stdlib: bool = False,
        disable: "Iterable[str]" = (),
        rewrite_signatures: bool = False,
        verbose: bool = False,
    ) -> None:
        self.packages = _names("packages", packages)
        self.include = _names("include", include)
        self.exclude = _names("exclude", exclude)
        self.stdlib = stdlib
        self.disable = _names("disable", disable)
        self.rewrite_signatures = rewrite_signatures
        self.verbose = verbose or bool(switch("CELLOPT_VERBOSE"))
        self.options = Options(frozenset(self.disable), bool(rewrite_signatures))
        self.own_code = True  # a call from an installed package does not speak for the application
        self.project: str | None = None  # the `pyproject.toml` that had a say

    def add_default_packages(self, names: "Iterable[str]") -> None:
        """Choose the package that is being run, or that called `install()`, unless `include` narrows the choice."""
        if not self.include:
            self.packages += tuple(name for name in names if name not in self.packages)

    def selects(self, name: str, path: str) -> bool:
        """Whether to optimize the module `name`, whose source is at `path`."""
        return self.why_left_out(name, path) is None

    def why_left_out(self, name: str, path: str) -> str | None:
        # In this order, since globs are slow to match and most imports are of modules that are not chosen anyway.
        return self._why_not_chosen(name, path) or (EXCLUDED if self.excludes(name, path) else None)

    def _why_not_chosen(self, name: str, path: str) -> str | None:
        if name.partition(".")[0] == "cellopt":
            return "cellopt does not optimize itself"
        root = places.library_root(path)
        if name == "__main__" and self.own_code:
            return None
        if root == places.STDLIB and not self.stdlib:
            return "the standard library is optimized only with --stdlib"
        if root and covers(self.packages, name, path):
            return None
        if self.include:
            return None if covers(self.include, name, path) else "left out by --include"
        if root and root != places.STDLIB:
            return "installed packages are optimized only with --packages"
        return None if root or self.own_code else "only a library has switched cellopt on"

    def excludes(self, name: str, path: str) -> bool:
        return covers(self.exclude, name, path)

    def flags(self) -> list[str]:
        """The command-line flags that give these settings."""
        flags = []
        for flag, (parameter, takes_value, _) in FLAGS.items():
            setting = getattr(self, parameter)
            if takes_value:
                flags += [f"{flag}={value}" for value in setting]
            elif setting:
                flags.append(flag)
        return flags

    def variables(self) -> dict[str, str]:
        """The environment in which child processes start with these settings."""
        options = "".join(flag + "\n" for flag in self.flags())
        return {"CELLOPT": "1", "CELLOPT_OPTIONS": options, "CELLOPT_PYPROJECT": self.project or ""}


def parse_flags(argv: list[str]) -> "tuple[dict[str, Any], list[str]]":
    """The arguments for `Settings` that the flags at the front of `argv` give, and the words after them."""
    rest = list(argv)
    given: dict[str, Any] = {}
    while rest and rest[0].startswith("--"):
        flag, equals, value = rest.pop(0).partition("=")
        if flag == "--":
            break
        if flag not in FLAGS:
            raise ValueError(f"unknown option {flag}")
        parameter, takes_value, _ = FLAGS[flag]
        if not takes_value:
            if equals:
                raise ValueError(f"{flag} takes no value")
            given[parameter] = True
        elif equals or (rest and not rest[0].startswith("-")):
            given.setdefault(parameter, []).append(value if equals else rest.pop(0))
        else:
            raise ValueError(f"{flag} needs a {takes_value}")
    return given, rest


def given_in_environment() -> "dict[str, Any]":
    """The flags in `CELLOPT_OPTIONS`: apart by spaces, or one a line so that a value can hold a space."""
    text = os.environ.get("CELLOPT_OPTIONS", "")
    words = text.splitlines() if "\n" in text else [word.strip("'\"") for word in text.split()]
    try:
        given, rest = parse_flags(words)
        if rest:
            raise ValueError(f"unknown option {rest[0]}")
        Settings(**given)
    except ValueError as error:
        raise ValueError(f"CELLOPT_OPTIONS: {error}") from None
    return given


def _names(parameter: str, given: "Iterable[str]") -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{parameter} takes names as strings, not {name!r}")
    return names
