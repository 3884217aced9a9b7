"""The settings that decide what code the optimizer produces."""

PASSES = ("fuse", "inline", "lift", "sink", "slots", "dead", "constants", "defaults", "entry", "toplevel", "signatures")
Variant = tuple[tuple[str, ...], bool]  # options as values that can be compared, hashed and marshalled

# Who runs the top level. Each of these makes one `dict` both its globals and its locals.
IMPORT, MAIN, SHELL = "an import", "the main program", "a shell, one statement at a time"
# Not a pass, but switched off like one: inlining the module's functions, behind guards that expect their code.
MODULE_CALLS = "module calls"


class Options:
    """A plain class, because a cached start must not pay for importing `dataclasses`."""

    def __init__(self, disable: "frozenset[str]" = frozenset(), rewrite_signatures: bool = False) -> None:
        for name in sorted(disable):
            if name not in PASSES and name != MODULE_CALLS:
                raise ValueError(f"unknown pass {name!r}; the passes are {', '.join(PASSES)}")
        self.disable = disable
        self.rewrite_signatures = rewrite_signatures
        self.variant: Variant = tuple(sorted(disable)), rewrite_signatures
