"""A live page and metrics."""
