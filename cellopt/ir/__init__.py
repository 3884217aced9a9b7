"""The syntax trees that passes build: extra nodes, markers, jumps, a check and a printer."""
