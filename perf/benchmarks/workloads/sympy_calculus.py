"""Differentiate, integrate, factor and solve textbook problems, starting from an empty cache.
Needs: sympy==1.14.0
"""

import hashlib

import sympy
from sympy.core.cache import clear_cache

x, y = sympy.symbols("x y")


def work():
    clear_cache()
    result = [
        sympy.diff(sympy.exp(x * y) * sympy.sin(x) / (1 + x**2), x, 2),
        sympy.integrate((3 * x + 5) / (x**2 + 4 * x + 3), x),
        sympy.factor(x**6 - y**6),
        sympy.solve([x + 2 * y - 7, x * y - 6], [x, y]),
        sympy.Matrix([[x, 1, 0], [2, y, 1], [0, 3, x]]).det(),
    ]
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
