"""The words that every other part shares."""


class CrawlError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""
