import textwrap

from cellopt.analysis.module import Module
from tests.oracle import compile_plain


def module_of(source):
    source = textwrap.dedent(source)
    return Module(source, compile_plain(source))


def function_f(source):
    """The function `f` of a module with this source."""
    return next(function for function in module_of(source).functions if function.code.co_name == "f")
