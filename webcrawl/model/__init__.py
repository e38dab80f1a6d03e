"""The records, reasons and errors that every other package shares. They hold no rules."""

SEED_NOTICES = "webcrawl.frontier.seeds"  # the logger for what every worker would say of the seeds


class CrawlError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""
