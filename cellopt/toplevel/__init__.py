"""`toplevel`: the loops that a script, a module or a cell runs outside any function."""
