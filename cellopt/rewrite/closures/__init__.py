"""Passes that decide whether, where and with which cells a local function is made."""
