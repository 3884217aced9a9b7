"""Passes for `*args`, `**kwargs`, and lists and dicts that act as variables."""
