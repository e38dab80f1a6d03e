"""The in-memory working set of Mercator's frontier. It does no I/O and is given the time."""
