"""Stands for a library: the optimizer cannot see into it, and it looks at frames and objects as libraries do."""

import sys

from tests.oracle import ADDRESS

views = []  # the variables of each caller of `look`


def shown(variables):
    return {name: ADDRESS.sub("", repr(value)) for name, value in variables.items() if name != ".0"}


def look(result=True):
    views.append(shown(sys._getframe(1).f_locals))
    return result


def lookup(name):
    """What a formula or a query would take `name` for."""
    caller = sys._getframe(1)
    return eval(name, caller.f_globals, dict(caller.f_locals))


def patch(name, attribute, value):
    setattr(sys._getframe(1).f_locals[name], attribute, value)


def has(name):
    return name in sys._getframe(1).f_locals


def globals_read_by(function):
    """What a library that decompiles a function would find."""
    return function.__code__.co_names


def caller_names(*_):
    return list(sys._getframe(1).f_locals)


def value_or(name, default):
    return sys._getframe(1).f_locals.get(name, default)
