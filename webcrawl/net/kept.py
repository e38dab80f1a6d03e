"""Detects that a server has closed a kept-alive HTTP/1.1 connection over TLS.

libcurl takes TLS's close alert for a sign of life. It would send a request, see the connection
end, and leave us unable to tell that from a server that read the request and hung up.
"""

import select

Ends = tuple[str, str, int, int]  # the server's address, ours, the server's port, ours


class KeptSockets:
    """The sockets of idle connections. Bounded, since the system reuses its descriptors."""

    def __init__(self) -> None:
        self._descriptors: dict[Ends, int] = {}
        self._ends: dict[int, Ends] = {}

    def add(self, ends: Ends, descriptor: int) -> None:
        if descriptor in self._ends:
            self._descriptors.pop(self._ends[descriptor], None)
        self._ends[descriptor] = ends
        self._descriptors[ends] = descriptor

    def is_stale(self, ends: Ends) -> bool:
        """Whether the server has sent bytes unasked, which can only be its close alert."""
        if ends not in self._descriptors:
            return False
        poll = select.poll()
        poll.register(self._descriptors[ends], select.POLLIN)
        if not poll.poll(0):
            return False
        del self._descriptors[ends]
        return True
