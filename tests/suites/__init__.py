"""Other people's code as a test: CPython's regression suite, packages' suites, and every standard library function."""
