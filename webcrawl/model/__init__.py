"""The records, reasons and errors that every other package shares. They hold no rules."""


class CrawlError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""
