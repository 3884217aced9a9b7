"""Benchmarks. Run `python -m perf --help`."""
