"""Which modules are optimized and how, as arguments, command-line flags or environment variables."""

import os

from cellopt.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# Flag: (parameter of `Settings`, name of its value or None for a switch, help).
FLAGS = {
    "--include": ("include", "NAME", "optimize only this package or glob; may be repeated"),
    "--exclude": ("exclude", "NAME", "leave this package or glob alone; may be repeated"),
    "--stdlib": ("stdlib", None, "optimize the standard library too"),
    "--disable": ("disable", "PASS", "switch this pass off; may be repeated"),
    "--rewrite-signatures": ("rewrite_signatures", None, "allow rewrites that change signatures and closures"),
}
_STDLIB = os.path.dirname(os.__file__) + os.sep
_INSTALLED = (_STDLIB + "site-packages" + os.sep, _STDLIB + "dist-packages" + os.sep)


class Settings:
    def __init__(
        self,
        include: "Iterable[str]" = (),
        exclude: "Iterable[str]" = (),
        stdlib: bool = False,
        disable: "Iterable[str]" = (),
        rewrite_signatures: bool = False,
    ) -> None:
        self.include = _names("include", include)
        self.exclude = _names("exclude", exclude)
        self.stdlib = stdlib
        self.disable = _names("disable", disable)
        self.rewrite_signatures = rewrite_signatures
        self.options = Options(frozenset(self.disable), bool(rewrite_signatures))

    def selects(self, name: str, path: str) -> bool:
        """Whether to optimize the module `name`, whose source is at `path`."""
        if name.partition(".")[0] == "cellopt":
            return False
        if not self.stdlib and path.startswith(_STDLIB) and not path.startswith(_INSTALLED):
            return False
        if not self.include and not self.exclude:
            return True
        from cellopt.hook.patterns import covers

        included = not self.include or name == "__main__" or covers(self.include, name, path)
        return included and not covers(self.exclude, name, path)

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

    def export(self) -> None:
        """Have child processes start with these settings."""
        os.environ["CELLOPT"] = "1"
        os.environ["CELLOPT_OPTIONS"] = "".join(flag + "\n" for flag in self.flags())


def parse_flags(argv: list[str]) -> tuple[Settings, list[str]]:
    """The settings given by the flags at the front of `argv`, and the arguments after them."""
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
    return Settings(**given), rest


def from_environment() -> Settings:
    """The settings in `CELLOPT_OPTIONS`: flags apart by spaces, or one a line so that a value can hold a space."""
    text = os.environ.get("CELLOPT_OPTIONS", "")
    settings, rest = parse_flags(text.splitlines() if "\n" in text else text.split())
    if rest:
        raise ValueError(f"unknown option {rest[0]}")
    return settings


def _names(parameter: str, given: "Iterable[str]") -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{parameter} takes names as strings, not {name!r}")
    return names
