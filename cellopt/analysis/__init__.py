"""Facts about source and code. Nothing here edits a tree."""
