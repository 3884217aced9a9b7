"""The import hook and the runner: all that a cached start loads."""
