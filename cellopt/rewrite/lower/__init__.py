"""Python as written, guards, streams and the inliner. There is no pass here."""
