"""Other ways to lay out the same program. Positions in tracebacks depend on them."""

import re

TOKEN = re.compile(r"'[^'\n]*'|\"[^\"\n]*\"|[(\[{]|[)\]}]|, | (?=for |if |else |and |or |[-+<] )|\.(?=[a-z])")
INDENT = re.compile(r"^(?:    )+", re.MULTILINE)
# A header, and a block of one simple statement.
SHORT_BLOCK = re.compile(r"^( *)(\S.*:)\n\1    (?!while )(\S.*[^:\n])$(?!\n+\1 )", re.MULTILINE)


def lay_out(source, scope):
    unit = scope.pick(("    ", "  ", "\t", " "))
    source = SHORT_BLOCK.sub(lambda block: "{}{} {}".format(*block.groups()) if scope.chance(40) else block[0], source)
    source = INDENT.sub(lambda indent: unit * (len(indent[0]) // 4), source)
    percent = scope.pick((5, 20, 50))
    return "\n".join(break_line(line, unit, percent, scope) for line in source.split("\n"))


def break_line(line, unit, percent, scope):
    """Start new lines between brackets."""
    margin, depth = line[: len(line) - len(line.lstrip())], 0

    def rewrite(match):
        nonlocal depth
        token = match[0]
        is_inside = depth > 0
        depth += (token in "([{") - (token in ")]}")
        if token[0] in "'\"" or not (is_inside or depth) or not scope.chance(percent):
            return token
        newline = "\n" + margin + unit * depth
        return newline + token if token in ".)]}" else token.rstrip() + newline

    return TOKEN.sub(rewrite, line)
