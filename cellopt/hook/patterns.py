"""Package names and globs. `fnmatch` would load `re` and a dozen more modules into the application."""

from cellopt.hook.unpatched import BUILTINS, os

__builtins__ = BUILTINS


def covers(patterns: tuple[str, ...], name: str, path: str) -> bool:
    """Whether a pattern names the module or a package that holds it. One with a slash is matched against the path."""
    for pattern in patterns:
        if "/" in pattern:
            if matches(pattern, path.replace(os.sep, "/")):
                return True
        elif pattern.isidentifier():  # the usual case, on the path of every import
            if name.partition(".")[0] == pattern:
                return True
        elif pattern.replace(".", "").isidentifier():  # `profile` recommends modules, and perhaps many
            if name == pattern or name.startswith(pattern + "."):
                return True
        elif pattern == "*" or matches(pattern, name) or matches(pattern + ".*", name):
            return True
    return False


def matches(pattern: str, text: str) -> bool:
    """What `fnmatch.fnmatchcase(text, pattern)` returns."""
    if "[" not in pattern and not all(map(text.__contains__, pattern.replace("?", "*").split("*"))):
        return False  # the usual answer, without a step for each character
    ends = {0}  # where in `text` the part of the pattern read so far can end
    while pattern and ends:
        head, pattern = pattern[0], pattern[1:]
        if head == "*":
            ends = set(range(min(ends), len(text) + 1))
            continue
        ends.discard(len(text))
        negated = pattern.startswith("!")
        if head == "[" and (close := pattern.find("]", negated + 1)) > 0:
            members, pattern = pattern[negated:close], pattern[close + 1 :]
            ends = {end + 1 for end in ends if _is_member(text[end], members) != negated}
        else:
            ends = {end + 1 for end in ends if head in ("?", text[end])}
    return len(text) in ends


def _is_member(character: str, members: str) -> bool:
    while members:
        width = 3 if members[1:2] == "-" and members[2:] else 1
        if members[0] <= character <= members[width - 1]:
            return True
        members = members[width:]
    return False
