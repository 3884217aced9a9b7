"""The bytecode pass."""
