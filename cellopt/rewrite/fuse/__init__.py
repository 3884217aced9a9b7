"""The pass that turns a generator and its consumer into one loop."""
