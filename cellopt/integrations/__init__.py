"""The ways in other than the hook: a decorator, an IPython extension and a pytest plugin."""
