"""The version, apart from the package root so that the hook need not import from above."""

VERSION = "0.1.0"
