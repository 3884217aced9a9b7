"""A calculator is a recursive-descent parser made of mutually recursive local functions."""

import re

FORMULAS = ["price * (1 + rate) - 4", "-(a + b) * (a - b) % 7", "a * a + 2 * a * b + b * b", "((price)) / (b + 1)"]
TOKENS = [re.findall(r"\w+|\S", formula) for formula in FORMULAS]


def evaluate(tokens, variables):
    index = 0

    def peek():
        return tokens[index] if index < len(tokens) else None

    def take():
        nonlocal index
        token = peek()
        if token is None:
            raise SyntaxError("unexpected end of formula")
        index += 1
        return token

    def accept(symbol):
        if peek() == symbol:
            take()
            return True
        return False

    def expect(symbol):
        if not accept(symbol):
            raise SyntaxError(f"expected {symbol!r} at token {index}")

    def expression():
        value = term()
        while peek() in ("+", "-"):
            if take() == "+":
                value += term()
            else:
                value -= term()
        return value

    def term():
        value = factor()
        while peek() in ("*", "/", "%"):
            operator = take()
            right = factor()
            if operator == "*":
                value *= right
            elif operator == "/":
                value //= right
            else:
                value %= right
        return value

    def factor():
        if accept("-"):
            return -factor()
        if accept("("):
            value = expression()
            expect(")")
            return value
        token = take()
        return int(token) if token.isdigit() else variables[token]

    result = expression()
    if peek() is not None:
        raise SyntaxError(f"unexpected {peek()!r}")
    return result


def work():
    total = 0
    for n in range(1_500):
        variables = {"price": n, "rate": n % 5, "a": n % 17, "b": n % 11}
        for tokens in TOKENS:
            total += evaluate(tokens, variables)
    return total


if __name__ == "__main__":
    print(work())
