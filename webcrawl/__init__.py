"""A polite, crash-safe web crawler that leaves a WARC archive and clean text."""

__version__ = "0.1.0"
