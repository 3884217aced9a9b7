"""The passes, and the lowering that they share."""
