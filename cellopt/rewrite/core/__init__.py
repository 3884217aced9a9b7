"""What all passes share while they rewrite one outermost function."""
