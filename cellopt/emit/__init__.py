"""Turns a rewritten tree into a code object."""
