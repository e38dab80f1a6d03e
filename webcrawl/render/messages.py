"""What passes between the browser and whoever fetches for it."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple


class Ask(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]  # names are lower-cased
    body: bytes
    is_code: bool  # a script or a style sheet, as against data


class Answer(NamedTuple):
    status: int  # 0 if there is no reply
    headers: list[tuple[str, str]]
    body: bytes  # less its content encoding
    seconds: float = 0.0  # on the wire, which the deadline counts


class Rendered(NamedTuple):
    html: bytes  # UTF-8
    destinations: list[str]  # where its scripts tried to send the browser


class RenderFailed(Exception):
    pass


class RenderStopped(Exception):
    pass


# An exception from it ends the render, and is raised to the caller.
Fetch = Callable[[Ask], Awaitable[Answer]]
