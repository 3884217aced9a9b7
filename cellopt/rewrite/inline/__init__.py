"""The pass that replaces a call by the body of its function."""
