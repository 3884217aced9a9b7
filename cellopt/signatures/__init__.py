"""The stage that `rewrite_signatures` switches on. It edits definitions before the other passes run."""
