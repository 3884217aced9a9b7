"""Make closures, generator expressions and `*args` unpacking cheap."""

__version__ = "0.1.0"
