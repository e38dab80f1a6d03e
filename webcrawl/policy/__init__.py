"""Decisions without I/O: each is given the facts and the time."""
