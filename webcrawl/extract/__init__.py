"""Extraction: from a response's bytes to its links, text, language and fingerprint."""
