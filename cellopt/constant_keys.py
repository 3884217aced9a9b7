"""Tells constants apart as the compiler does. The hook uses this too, so it imports only what is built in."""

import marshal


def constant_key(constant: object) -> bytes | int:
    """Equal only for constants that the compiler would merge: not for 1 and True, or 0.0 and -0.0."""
    try:
        return marshal.dumps(constant, 2)  # type: ignore[arg-type]  # later formats depend on reference counts
    except ValueError:
        return id(constant)  # it holds a slice
