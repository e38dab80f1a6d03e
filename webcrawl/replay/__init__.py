"""Exports for replay tools: a WACZ file, or one index of the whole archive."""
