"""What a fetch function can raise to say more than "try again"."""


class FinalFailure(Exception):
    """Asking again would give the same answer, so the URL is not retried."""


class Redirect(Exception):
    """The page is at `location`, which waits its turn and passes every check like a link."""

    def __init__(self, location: str) -> None:
        if not isinstance(location, str):
            raise TypeError(f"location must be a string, not {location!r}")
        super().__init__(location)
        self.location = location


class RetryAfter(Exception):
    """A failure after which the whole host is snoozed for `seconds`."""

    def __init__(self, seconds: float, message: str = "") -> None:
        self.seconds = float(seconds)
        if not self.seconds >= 0:
            raise ValueError(f"seconds must be 0 or more, not {seconds!r}")
        super().__init__(message or f"asked to wait {self.seconds:g} s")
